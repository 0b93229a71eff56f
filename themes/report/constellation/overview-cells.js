import { breakable, h } from "../core/dom.js";

/** @typedef {import("./overview-grid.js").Grid} Grid */
/** @typedef {import("./overview-grid.js").Cell} Cell */

/** @type {Record<string, string>} */
const MARKS = { higher: "▲", lower: "▼", unclear: "◆", none: "" };

/**
 * @param {Grid} grid
 * @param {number} row
 */
export function tableRow(grid, row) {
  const cells = grid.data.comparisons.map((_, column) => h("td", {}, link(grid, row, column)));
  return h("tr", {}, h("th", { scope: "row" }, breakable(grid.data.sets[row])), ...cells);
}

/**
 * @param {Grid} grid
 * @param {number} row
 * @param {number} column
 */
function link(grid, row, column) {
  const cell = grid.cell(row, column);
  if (!cell) return null;
  const { sets, comparisons, colours } = grid.data;
  const { title, url, where } = comparisons[column];
  const share = (Math.max(-1, Math.min(1, cell.nmi)) + 1) / 2;
  const colour = colours[Math.round(share * (colours.length - 1))];
  const nmi = cell.nmi.toFixed(3).replace("-", "−");
  const fdr = `${cell.bound ? "≤" : ""}${cell.fdr < 0.001 ? cell.fdr.toExponential(1) : cell.fdr}`;
  const about = `${sets[row]}\n${title}: ${verdict(cell, where)}\nNMI ${nmi}, FDR ${fdr}`;
  return h(
    "a",
    {
      href: `${url}#sets=${encodeURIComponent(sets[row])}`,
      title: about,
      style: `background: ${colour}; color: ${inkOn(colour)}`,
    },
    h("b", {}, MARKS[cell.call]),
    h("span", {}, nmi),
    h("small", {}, fdr),
  );
}

/**
 * @param {Cell} cell
 * @param {string} where
 */
function verdict({ call }, where) {
  if (call === "none") return "does not pass";
  return call === "unclear" ? "associated, with no clear direction" : `${call} ${where}`;
}

/**
 * Black or white, whichever has the higher WCAG contrast with a `#rrggbb` colour.
 * @param {string} colour
 */
function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5]
    .map((at) => Number.parseInt(colour.slice(at, at + 2), 16) / 255)
    .map((value) => ((value + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 ? "#000" : "#fff";
}
