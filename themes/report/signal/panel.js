import { offerPictures } from "../core/chart.js";
import { busy, find } from "../core/dom.js";
import { count } from "../core/format.js";
import { copy, download } from "../core/save.js";
import { once } from "../core/store.js";

/** @typedef {import("./study.js").Study} Study */

const MOST_NAMES_SHOWN = 300;

/**
 * The selected targets: how many, their profile against the rest, their names and their BED file.
 * @param {HTMLElement} root
 * @param {Study} study
 * @returns A function that sets up the profile's chart, which otherwise waits for a selection.
 */
export function showSelection(root, study) {
  const invitation = find(root, "#signal-origin").textContent;
  const chart = once(() => study.page.chart(find(root, "#signal-profile"), "selection"));
  const selected = async () => {
    const { targets } = await study.unpack();
    const { chosen } = study.selection.value;
    const rows = [...targets.inOrder(study.order).filter((target) => chosen[target])];
    return { targets, rows, names: rows.map((row) => targets.get(row, "target")) };
  };
  const describe = async () => {
    const [{ names }, { matrices }, view] = await Promise.all([
      selected(),
      study.unpack(),
      chart(),
    ]);
    const more = names.length - MOST_NAMES_SHOWN;
    const rest = more > 0 ? ` and ${more.toLocaleString("en")} more` : "";
    find(root, "#signal-names").textContent = names.slice(0, MOST_NAMES_SHOWN).join(", ") + rest;
    view.view.resize();
    await view.update({ data: { profiles: profileRows(matrices, study) } });
  };

  study.selection.watch(({ chosen, origin }) => {
    const size = chosen.reduce((sum, one) => sum + one, 0);
    find(root, "#signal-count").textContent =
      `${size ? count(size, "target") : "No targets"} selected`;
    find(root, "#signal-origin").textContent = origin || invitation;
    find(root, "#signal-chosen").hidden = !size;
    find(root, "#signal-clear").toggleAttribute("disabled", !size);
    if (size) busy(describe());
  });
  find(root, "#signal-clear").addEventListener("click", () => study.clear());
  find(root, "#signal-copy").addEventListener("click", async () => {
    const { names } = await selected();
    await copy(names.join("\n"), `Copied ${count(names.length, "name")}.`);
  });
  root.querySelector("#signal-bed")?.addEventListener("click", async () => {
    const { targets, rows } = await selected();
    download("selected_targets.bed", targets.bed(rows));
  });
  offerPictures(root, "signal_selection", chart);
  return chart;
}

/**
 * @param {import("./matrix.js").Matrix[]} matrices
 * @param {Study} study
 */
function profileRows(matrices, { data, selection }) {
  const { cuts, positions } = data;
  return matrices.flatMap((matrix, signal) =>
    matrix.profiles(selection.value.chosen).flatMap((profile, side) =>
      profile.map(({ mean, error }, column) => ({
        signal,
        line: side ? "Selected" : "Rest",
        x: (cuts[column] + cuts[column + 1]) / 2 / positions.length,
        mean,
        low: mean - error,
        high: mean + error,
      })),
    ),
  );
}
