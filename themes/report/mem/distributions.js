import { readArray } from "../core/blobs.js";
import { LatestChart, offerPictures } from "../core/chart.js";
import { control, find, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { listed, signed } from "./data.js";

/** @typedef {import("./data.js").MemData} MemData */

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
  const rows = () => panelRows(data, counts, choices.value.selected, Number(first.value));
  const fitting = () => widths.find((width) => width <= holder.clientWidth * 1.08) ?? widths.at(-1);
  let width = fitting();
  const draw = () => page.chart(holder, `distributions-${width}`, { data: rows() });
  const latest = new LatestChart(draw);
  let shown = `${choices.value.selected} ${first.value}`;
  const refresh = () => {
    if (shown === `${choices.value.selected} ${first.value}`) return;
    shown = `${choices.value.selected} ${first.value}`;
    latest.apply((chart) => chart.update({ data: rows() }));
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
 * @param {number} row
 * @param {number} first The first panel's place among the markers, by falling score.
 */
function panelRows(data, counts, row, first) {
  const { pool, leavesOwnOut, against, titles, ticks, panels } = data.distributions;
  const { name, cells, members, terms } = data.profiles[row];
  const others = leavesOwnOut ? pool.filter((other) => !members.includes(other)) : pool;
  const named = new Map(terms);
  const scores = data.markers.map((marker) => named.get(marker));
  const markers = [...scores.keys()]
    .sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0))
    .slice(first, first + panels);
  /** @param {number[]} populations */
  const curves = (populations) =>
    markers.flatMap((marker, slot) =>
      curve(counts, data.distributions.counts.shape, populations, marker, slot),
    );
  const otherCells = others.reduce((sum, other) => sum + data.profiles[other].cells, 0);
  return {
    own: curves(members),
    reference: curves(others),
    titles: markers.map((marker, slot) => ({ slot, at: 0, text: titles[marker] })),
    scores: markers.map((marker, slot) => {
      const score = scores[marker];
      const text = score ? signed(score).replace("-", "−") : String(score ?? "•");
      return { slot, at: 1, text, score };
    }),
    ticks: markers.flatMap((marker, slot) =>
      ticks[marker].map(([at, text]) => ({ slot, at, text })),
    ),
    own_key: [{ slot: 0, at: 0, text: `■ Population: ${name} (${count(cells, "cell")})` }],
    reference_key: [{ slot: 0, at: 0, text: `■ ${against} (${count(otherCells, "cell")})` }],
  };
}

/**
 * The pooled histogram of some populations, lightly smoothed and scaled to its peak. The square
 * root keeps a spike at zero from flattening the rest.
 * @param {ArrayLike<number>} counts
 * @param {number[]} shape
 * @param {number[]} populations
 * @param {number} marker
 * @param {number} slot
 */
function curve(counts, [, markers, bins], populations, marker, slot) {
  const sums = Array(bins).fill(0);
  for (const population of populations)
    for (let bin = 0; bin < bins; bin++)
      sums[bin] += counts[(population * markers + marker) * bins + bin];
  const smooth = sums.map((sum, bin) => 2 * sum + (sums[bin - 1] ?? 0) + (sums[bin + 1] ?? 0));
  const peak = Math.max(1, ...smooth);
  return smooth.map((sum, bin) => ({ slot, at: (bin + 0.5) / bins, share: Math.sqrt(sum / peak) }));
}
