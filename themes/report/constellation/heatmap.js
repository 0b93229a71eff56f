import { LatestChart, offerPictures, phone } from "../core/chart.js";
import { control, find } from "../core/dom.js";
import { short } from "../core/format.js";

/**
 * @param {HTMLElement} card
 * @param {import("./study.js").Data} data
 * @param {import("./study.js").Study} study
 * @param {import("./selection.js").Selection} selection
 * @param {import("../core/page.js").Page} page
 */
export async function mountHeatmap(card, data, study, selection, page) {
  const order = control(card, "order");
  const state = () => ({ params: { selected: selection.value } });
  const draw = async () => {
    const name = `heatmap ${order.value} ${phone.matches ? "narrow" : "wide"}`;
    const chart = await page.chart(find(card, "#heatmap"), name, state());
    const bands = chart.rows("bands");
    const scores = await Promise.all(bands.map((band) => study.scoresOf(band.name)));
    /** @type {(top: number, bottom: number) => string[]} */
    const between = (top, bottom) =>
      bands.filter((band) => band.y2 > top && band.y <= bottom).map((band) => band.name);
    chart.onPick({
      click: (_, event) => {
        const { y } = chart.locate(event);
        const names = between(y, y);
        if (names.length) selection.pick(names, event);
      },
      drag: ({ top, bottom }, event) => selection.sweep(between(top, bottom), event),
    });
    chart.onHover(({ x, y }) => {
      const row = bands.findIndex((band) => band.y <= y && y < band.y2);
      const { left, right } = bands[0];
      const sample =
        data.heatmapSamples[Math.floor(((x - left) / (right - left)) * data.samples.length)];
      if (row < 0 || sample === undefined) return undefined;
      const group = data.classes[data.groups[sample]]?.name ?? short(data.values[sample]);
      const score = short(scores[row]?.[sample] ?? Number.NaN);
      return `${bands[row].name}\n${data.samples[sample]} (${group})\nScore ${score}`;
    });
    return chart;
  };
  const latest = new LatestChart(draw);
  order.onChange(() => latest.redraw());
  phone.addEventListener("change", () => latest.redraw());
  offerPictures(card, "heatmap", () => latest.current);
  await latest.current;
  selection.watch(() => latest.apply((chart) => chart.update(state())));
}
