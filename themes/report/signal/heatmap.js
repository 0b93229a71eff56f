import { LatestChart, offerPictures } from "../core/chart.js";
import { control, find } from "../core/dom.js";
import { short } from "../core/format.js";
import { cellAt, markRows, rowsIn } from "./frames.js";

/** @typedef {import("../core/chart.js").ChartView} ChartView */
/** @typedef {import("./study.js").Study} Study */
/** @typedef {Awaited<ReturnType<Study["unpack"]>>} Unpacked */

const NARROW = "(max-width: 700px)";

/** The heatmap, its switch of orders, and the marks of the selected rows. */
export class SignalHeatmap {
  /**
   * @param {HTMLElement} root
   * @param {Study} study
   */
  constructor(root, study) {
    this.root = root;
    this.study = study;
    this.choice = control(root, "signal-order");
    this.narrow = matchMedia(NARROW);
    this.drawnNarrow = this.narrow.matches;
    /** @type {Unpacked | undefined} */
    this.unpacked = undefined;
    this.chart = new LatestChart(() => this.draw());
    this.choice.onChange(() => this.chart.redraw());
    // A capture of the whole page shrinks the window for a moment, which should change nothing.
    const refit = () => this.drawnNarrow !== this.narrow.matches && this.chart.redraw();
    this.narrow.addEventListener("change", () => setTimeout(refit, 300));
    study.selection.watch(() => this.chart.apply((chart) => this.mark(chart)));
    offerPictures(root, "signal_heatmap", () => this.chart.current);
  }

  async unpack() {
    this.unpacked = await this.study.unpack();
    return this.unpacked;
  }

  async draw() {
    const { data, page } = this.study;
    const order = this.choice.value;
    this.study.order = order === "all" ? "enriched" : order;
    for (const remark of this.root.querySelectorAll("[data-orders]"))
      remark.toggleAttribute("hidden", !remark.getAttribute("data-orders")?.includes(order));
    this.drawnNarrow = this.narrow.matches;
    const name = `${this.drawnNarrow ? "narrow" : "wide"} ${order}`;
    const cells = data.cells[name].map((cell) => ({ ...cell, url: data.pictures[cell.url] }));
    const chart = await page.chart(find(this.root, "#signal-chart"), name, { data: { cells } });
    this.listen(chart);
    await this.mark(chart);
    return chart;
  }

  /** @param {ChartView} chart */
  listen(chart) {
    const frames = chart.rows("frames");
    const windows = this.study.data.positions.length;
    chart.onHover((point) => {
      const cell = cellAt(frames, point, windows);
      return cell && this.unpacked && describeCell(cell, this.unpacked, this.study.data);
    });
    // A click's position is rounded to whole pixels, which could be rows away from the tip's.
    let pressed = { x: 0, y: 0 };
    chart.element.addEventListener("pointerdown", (event) => {
      pressed = chart.locate(event);
    });
    chart.onPick({
      click: (_, event) => {
        const cell = cellAt(frames, pressed, windows);
        if (!cell) return this.study.clear();
        const add = event.shiftKey;
        return this.study.selectRows(cell.frame.rowOrder, cell.row, cell.row + 1, { add });
      },
      drag: (area, event) => {
        const rows = rowsIn(frames, area);
        if (rows) this.study.selectRows(rows.order, rows.from, rows.to, { add: event.shiftKey });
      },
    });
  }

  /** @param {ChartView} chart */
  async mark(chart) {
    const { chosen } = this.study.selection.value;
    const targets = chosen.includes(1) && (await this.unpack()).targets;
    const frames = chart.rows("frames");
    const marks = targets ? markRows(frames, (order) => targets.inOrder(order), chosen) : [];
    await chart.update({ data: { marks } });
  }
}

/**
 * @param {{ frame: import("./frames.js").Frame, row: number, column: number }} cell
 * @param {Unpacked} unpacked
 * @param {import("./study.js").SignalData} data
 */
function describeCell({ frame, row, column }, { targets, matrices }, { cuts, positions, signals }) {
  const target = targets.inOrder(frame.rowOrder)[row];
  const { label, exact } = signals[frame.signal];
  const value = matrices[frame.signal].at(target, cuts.findIndex((cut) => cut > column) - 1);
  const merged = cuts.length <= positions.length;
  const shown = exact && !merged ? short(value) : `about ${short(Number(value.toPrecision(2)))}`;
  const group = targets.get(target, "group");
  const score = short(Number(targets.get(target, "enriched_score")));
  return [
    targets.get(target, "target"),
    targets.place(target),
    positions[column],
    `${label}${merged ? " near here" : ""}: ${Number.isNaN(value) ? "no data" : shown}`,
    `Row ${(row + 1).toLocaleString("en")}${group && `, group ${group}`}, enriched score ${score}`,
  ]
    .filter(Boolean)
    .join("\n");
}
