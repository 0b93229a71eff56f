import { busy, h } from "./dom.js";
import { downloadPicture } from "./save.js";

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ left: number, top: number, right: number, bottom: number }} Area */
/** @typedef {{ params?: Record<string, unknown>, data?: Record<string, object[]> }} ChartState */

const LEAST_DRAG_PIXELS = 5;

/** Matches on a screen that needs a chart's narrow form. */
export const phone = matchMedia("(max-width: 640px)");

/** A drawn chart. */
export class ChartView {
  /**
   * @param {HTMLElement} element
   * @param {VegaView} view
   * @param {Record<string, any[]>} datasets
   */
  constructor(element, view, datasets) {
    this.datasets = datasets;
    this.element = element;
    this.view = view;
    /** @type {Promise<unknown>} */
    this.drawn = Promise.resolve();
  }

  /**
   * Set parameters and replace data sets. Vega allows one run at a time, so changes queue.
   * @param {ChartState} state
   */
  update({ params = {}, data = {} }) {
    this.drawn = this.drawn.then(() => {
      for (const [name, value] of Object.entries(params)) this.view.signal(name, value);
      for (const [name, rows] of Object.entries(data)) this.view.data(name, rows);
      return this.view.runAsync();
    });
    return busy(this.drawn);
  }

  /**
   * The rows that a data set was first drawn with.
   * @param {string} name
   */
  rows(name) {
    return this.datasets[name] ?? [];
  }

  /**
   * Where a pointer is, in the chart's own pixels, however large the chart is shown.
   * @param {MouseEvent} event
   * @returns {Point}
   */
  locate(event) {
    const matrix = this.element.querySelector("svg")?.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(matrix);
    const [left, top] = this.view.origin();
    return { x: x - left, y: y - top };
  }

  /**
   * Listen for clicks, with the row of the mark under the pointer, and for drags, which show a box.
   * A finger scrolls the page, unless it rests a moment before it moves.
   * @param {{
   *   click?: (row: any, event: PointerEvent) => unknown,
   *   drag?: (area: Area, event: PointerEvent) => unknown,
   * }} listeners
   */
  onPick({ click, drag }) {
    let dragged = false;
    this.view.addEventListener("click", (event, item) => dragged || click?.(item?.datum, event));
    if (!drag) return;
    this.element.addEventListener("pointerdown", (start) => {
      dragged = false;
      if (start.button !== 0) return;
      const from = this.locate(start);
      followDrag(this.element, start, (end) => {
        dragged = true;
        const to = this.locate(end);
        const [left, right] = [from.x, to.x].sort((a, b) => a - b);
        const [top, bottom] = [from.y, to.y].sort((a, b) => a - b);
        drag({ left, top, right, bottom }, end);
      });
    });
  }

  /**
   * Show a tip by the pointer, for what a picture cannot tell Vega.
   * @param {(point: Point) => string | undefined} describe Lines of text.
   */
  onHover(describe) {
    const tip = h("div", { class: "tip", hidden: true });
    this.element.append(tip);
    this.element.addEventListener("pointerleave", () => tip.toggleAttribute("hidden", true));
    this.element.addEventListener("pointermove", (event) => {
      tip.textContent = describe(this.locate(event)) ?? "";
      tip.hidden = !tip.textContent;
      tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
      tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
    });
  }

  async toSvg() {
    await this.drawn;
    return this.view.toSVG();
  }
}

/** A chart that is drawn afresh when a switch changes. The last choice is the one left showing. */
export class LatestChart {
  /** @param {() => Promise<ChartView>} draw */
  constructor(draw) {
    this.draw = draw;
    this.current = draw();
  }

  redraw() {
    const replace = async (/** @type {ChartView} */ old) => {
      const chart = await this.draw();
      old.view.finalize();
      return chart;
    };
    this.current = busy(this.current.then(replace));
  }

  /** @param {(chart: ChartView) => unknown} change Called once any drawing under way has ended. */
  apply(change) {
    return busy(this.current.then(change));
  }
}

/**
 * @param {HTMLElement} element
 * @param {PointerEvent} start
 * @param {(end: PointerEvent) => void} finish Called only if the pointer did move.
 */
function followDrag(element, start, finish) {
  const box = h("div", { class: "drag-box" });
  const stop = new AbortController();
  const options = { signal: stop.signal, passive: false };
  stop.signal.addEventListener("abort", () => box.remove());
  /** @param {PointerEvent} event */
  const move = ({ pageX, pageY }) => {
    const [width, height] = [Math.abs(pageX - start.pageX), Math.abs(pageY - start.pageY)];
    if (Math.hypot(width, height) > LEAST_DRAG_PIXELS) document.body.append(box);
    const [left, top] = [Math.min(pageX, start.pageX), Math.min(pageY, start.pageY)];
    box.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
  };
  /** @param {TouchEvent} event */
  const holdPage = (event) => {
    if (event.cancelable && event.timeStamp - start.timeStamp > 300) event.preventDefault();
  };
  /** @param {PointerEvent} end */
  const release = (end) => {
    if (box.isConnected) finish(end);
    stop.abort();
  };
  element.addEventListener("touchmove", holdPage, options);
  addEventListener("pointermove", move, options);
  addEventListener("pointerup", release, options);
  addEventListener("pointercancel", () => stop.abort(), options);
}

/**
 * Draw a Vega-Lite specification in place of what `holder` has.
 * @param {HTMLElement} holder
 * @param {any} spec
 * @param {ChartState} state
 */
export async function drawChart(holder, spec, { params = {}, data = {} }) {
  const element = h("div");
  const first = {
    ...spec,
    // Vega marks the rows that it is given, so no two charts may share them.
    datasets: { ...structuredClone(spec.datasets), ...data },
    params: spec.params?.map((/** @type {any} */ param) =>
      param.name in params ? { ...param, value: params[param.name] } : param,
    ),
  };
  // With `ast`, Vega interprets its expressions: the page's policy forbids compiling them.
  const options = { renderer: "svg", actions: false, ast: true, tooltip: { theme: "custom" } };
  const { view } = await vegaEmbed(element, first, options);
  element.setAttribute("role", "img");
  element.setAttribute("aria-label", spec.description);
  holder.replaceChildren(element);
  return new ChartView(element, view, first.datasets);
}

/**
 * Wire the buttons of the template's `picture_buttons`.
 * @param {ParentNode} root The element that holds them.
 * @param {string} name The file's name, without its suffix.
 * @param {() => ChartView | Promise<ChartView>} current The chart to save when one is pressed.
 */
export function offerPictures(root, name, current) {
  for (const button of root.querySelectorAll("button[data-picture]"))
    button.addEventListener("click", async () => {
      const svg = await (await current()).toSvg();
      await downloadPicture(name, svg, button.getAttribute("data-picture") ?? "");
    });
}
