import { readArray } from "../core/blobs.js";
import { LatestChart, offerPictures } from "../core/chart.js";
import { control, find } from "../core/dom.js";
import { short } from "../core/format.js";
import { toNumber } from "../core/tsv.js";

/** @typedef {import("./data.js").MemData} MemData */
/** @typedef {import("../core/page.js").Page} Page */
/** @typedef {import("../core/chart.js").Point} Point */

/**
 * The heatmap of scores, medians or IQRs, in which a click selects a population.
 * @param {HTMLElement} root
 * @param {MemData} data
 * @param {Page} page
 * @param {import("./data.js").ChoiceStore} choices
 */
export async function mountHeatmap(root, data, page, choices) {
  const [holder, measure] = [find(root, "#mem-heatmap"), control(root, "mem-measure")];
  const statistics = await readArray(data.statistics);
  const params = () => ({ merge: choices.value.merge, selected: choices.value.selected });
  /** @param {Point} point */
  const at = (point) => cellAt(point, data.heatmapBox, data.rowOrder, data.columnOrder);
  const draw = async () => {
    const chart = await page.chart(holder, measure.value, { params: params() });
    chart.onHover((point) => describe(data, statistics, at(point)));
    chart.element.addEventListener("click", (event) => {
      const { row } = at(chart.locate(event));
      if (row !== undefined) choices.set({ ...choices.value, selected: row });
    });
    return chart;
  };
  const latest = new LatestChart(draw);
  measure.onChange(() => latest.redraw());
  choices.watch(() => latest.apply((chart) => chart.update({ params: params() })));
  offerPictures(find(root, "#mem-map"), "mem_heatmap", () => latest.current);
  await latest.current;
}

/**
 * @param {HTMLElement} root
 * @param {MemData} data
 * @param {Page} page
 */
export async function mountSimilarity(root, data, page) {
  const chart = await page.chart(find(root, "#mem-similarity"), "similarity");
  offerPictures(find(root, "#mem-alike"), "mem_similarity", () => chart);
  const table = page.table("mem_similarity");
  /** @type {import("../core/table-data.js").Cells | undefined} */
  let cells;
  chart.element.addEventListener("pointerenter", async () => {
    if (table.about.form !== "absent") cells = await table.cells();
  });
  chart.onHover((point) => {
    const { row, column } = cellAt(point, data.similarityBox, data.rowOrder, data.rowOrder);
    if (row === undefined || column === undefined) return undefined;
    const value = cells ? `\nSimilarity ${short(toNumber(cells.at(row, column + 1)))}` : "";
    return `${data.profiles[row].name}\n${data.profiles[column].name}${value}`;
  });
}

/**
 * The row and the column at a point; either is undefined beyond the cells.
 * @param {Point} point
 * @param {import("./data.js").Box} box
 * @param {number[]} rows
 * @param {number[]} columns
 * @returns {{ row?: number, column?: number }}
 */
function cellAt({ x, y }, box, rows, columns) {
  return {
    row: rows[Math.floor(((y - box.y) / box.height) * rows.length)],
    column: columns[Math.floor(((x - box.x) / box.width) * columns.length)],
  };
}

/**
 * @param {MemData} data
 * @param {ArrayLike<number>} statistics
 * @param {{ row?: number, column?: number }} cell
 */
function describe(data, statistics, { row, column }) {
  if (row === undefined || column === undefined) return undefined;
  const [, markers, size] = data.statistics.shape;
  const [score, median, iqr, otherMedian, otherIqr] = Array.from({ length: size }, (_, place) =>
    short(statistics[(row * markers + column) * size + place]),
  );
  return [
    `${data.markers[column]} in ${data.profiles[row].name}`,
    `MEM score ${score}`,
    `Median ${median}, reference ${otherMedian}`,
    `IQR ${iqr}, reference ${otherIqr}`,
  ].join("\n");
}
