import { readArray } from "../core/blobs.js";
import { LatestChart, offerPictures } from "../core/chart.js";
import { control, find, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { listed, signed } from "./data.js";

/** @typedef {import("./data.js").MemData} MemData */
/** @typedef {{ x: number, x2: number, y: number, y2: number, peak: number }} Frame */

/**
 * Each marker's histogram in the selected population, over that of its reference.
 * @param {HTMLElement} root
 * @param {MemData} data
 * @param {import("../core/page.js").Page} page
 * @param {import("./data.js").ChoiceStore} choices
 */
export async function mountDistributions(root, data, page, choices) {
  const { widths, panels } = data.distributions;
  const holder = find(root, "#mem-distributions");
  const [population, first] = [control(root, "mem-population"), control(root, "mem-panels")];
  for (let start = 0; start < data.markers.length; start += panels) {
    const range = `${start + 1} to ${Math.min(start + panels, data.markers.length)}`;
    first.inputs[0].append(h("option", { value: start }, range));
  }
  const counts = await readArray(data.distributions.counts);
  /** @param {import("../core/chart.js").ChartView} chart */
  const fill = (chart) => {
    const [row, frames] = [choices.value.selected, chart.rows("frames")];
    return chart.update({ data: panelRows(data, counts, frames, row, Number(first.value)) });
  };
  const fitting = () => widths.find((width) => width <= holder.clientWidth * 1.08) ?? widths.at(-1);
  let width = fitting();
  const draw = async () => {
    const chart = await page.chart(holder, `distributions-${width}`);
    await fill(chart);
    return chart;
  };
  const latest = new LatestChart(draw);
  let shown = `${choices.value.selected} ${first.value}`;
  const refresh = () => {
    if (shown === `${choices.value.selected} ${first.value}`) return;
    shown = `${choices.value.selected} ${first.value}`;
    latest.apply(fill);
  };
  addEventListener("resize", () => {
    if (width === fitting()) return;
    width = fitting();
    latest.redraw();
  });
  first.onChange(refresh);
  population.onChange((row) => choices.set({ ...choices.value, selected: Number(row) }));
  let offered = Number.NaN;
  choices.watch(({ merge, selected }) => {
    if (offered !== merge) {
      offered = merge;
      const rows = listed(data, merge);
      population.inputs[0].replaceChildren(
        ...rows.map((value) => h("option", { value }, data.profiles[value].name)),
      );
    }
    population.value = String(selected);
    refresh();
  });
  offerPictures(find(root, "#mem-detail"), "mem_distributions", () => latest.current);
  await latest.current;
}

/**
 * The chart's data sets for one profile.
 * @param {MemData} data
 * @param {ArrayLike<number>} counts
 * @param {Frame[]} frames
 * @param {number} row
 * @param {number} first The first panel's place among the markers, by falling score.
 */
function panelRows(data, counts, frames, row, first) {
  const { pool, leavesOwnOut, against, titles, ticks, panels } = data.distributions;
  const { name, cells, members, terms } = data.profiles[row];
  const others = leavesOwnOut ? pool.filter((other) => !members.includes(other)) : pool;
  const named = new Map(terms);
  const scores = data.markers.map((marker) => named.get(marker));
  const markers = [...scores.keys()]
    .sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0))
    .slice(first, first + panels);
  /** @type {(slot: number, share: number) => number} */
  const across = (slot, share) => frames[slot].x + share * (frames[slot].x2 - frames[slot].x);
  /** @param {number[]} populations */
  const curves = (populations) =>
    markers.map((marker, slot) => {
      const heights = curve(counts, data.distributions.counts.shape, populations, marker);
      return { x: frames[slot].x, y: frames[slot].y2, shape: outline(heights, frames[slot]) };
    });
  const marks = () =>
    markers.flatMap((marker, slot) => {
      const { y2 } = frames[slot];
      return ticks[marker].map(([at, text]) => ({ x: across(slot, at), y: y2, y2, text }));
    });
  const otherCells = others.reduce((sum, other) => sum + data.profiles[other].cells, 0);
  return {
    own: curves(members),
    reference: curves(others),
    titles: markers.map((marker, slot) => ({
      x: frames[slot].x,
      y: frames[slot].y,
      text: titles[marker],
    })),
    scores: markers.map((marker, slot) => {
      const score = scores[marker];
      const text = score ? signed(score).replace("-", "−") : String(score ?? "•");
      return { x: frames[slot].x2, y: frames[slot].y, text, score };
    }),
    ticks: marks(),
    tick_labels: marks(),
    own_key: [{ x: 0, y: 0, text: `■ Population: ${name} (${count(cells, "cell")})` }],
    reference_key: [{ x: 0, y: 0, text: `■ ${against} (${count(otherCells, "cell")})` }],
  };
}

/**
 * The pooled histogram of some populations, lightly smoothed and scaled to its peak. The square
 * root keeps a spike at zero from flattening the rest.
 * @param {ArrayLike<number>} counts
 * @param {number[]} shape
 * @param {number[]} populations
 * @param {number} marker
 */
function curve(counts, [, markers, bins], populations, marker) {
  const sums = Array(bins).fill(0);
  for (const population of populations)
    for (let bin = 0; bin < bins; bin++)
      sums[bin] += counts[(population * markers + marker) * bins + bin];
  const smooth = sums.map((sum, bin) => 2 * sum + (sums[bin - 1] ?? 0) + (sums[bin + 1] ?? 0));
  const peak = Math.max(1, ...smooth);
  return smooth.map((sum) => Math.sqrt(sum / peak));
}

/**
 * The SVG path around a curve, from the foot of its frame.
 * @param {number[]} heights From 0 to 1.
 * @param {Frame} frame
 */
function outline(heights, { x, x2, y2, peak }) {
  const xs = heights.map((_, bin) => (((bin + 0.5) / heights.length) * (x2 - x)).toFixed(1));
  const points = heights.map((height, bin) => `L${xs[bin]},${(height * (peak - y2)).toFixed(1)}`);
  return `M${xs[0]},0${points.join("")}L${xs.at(-1)},0Z`;
}
