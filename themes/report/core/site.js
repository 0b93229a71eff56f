/** What ties a report to the site around it. */

import { parseFields } from "./address.js";
import { find, h } from "./dom.js";
import { download } from "./save.js";

/**
 * Whether a page's path is that of a report in its own folder. A mailed one lies elsewhere.
 * @param {string} path
 * @param {string | undefined} folder
 */
export function liesIn(path, folder) {
  const [parent, file] = path.split("/").slice(-2);
  if (!folder || !["", "index.html"].includes(file)) return false;
  try {
    return decodeURIComponent(parent).normalize() === folder.normalize();
  } catch {
    return false;
  }
}

/**
 * Whether the front page lies beside this page's folder. From disk no page may read another file,
 * but an object says whether its file loaded. A server is not asked: a report makes no request.
 * @returns {Promise<boolean>}
 */
async function hasFrontPage() {
  if (location.protocol !== "file:") return true;
  const data = "../constellation-report.svg";
  const beacon = h("object", { data, type: "image/svg+xml", width: 0, height: 0, inert: true });
  beacon.style.position = "fixed";
  return new Promise((resolve) => {
    beacon.onload = () => resolve(true);
    beacon.onerror = () => resolve(false);
    document.body.append(beacon);
  }).finally(() => beacon.remove());
}

/**
 * @param {Element} link
 * @param {string} address
 */
function activate(link, address) {
  link.setAttribute("href", address);
  link.closest("[hidden]")?.removeAttribute("hidden");
}

/** Give a report its links to its files and to the front page, if it lies among them. */
export function linkToSite() {
  if (liesIn(location.pathname, document.body.dataset.folder)) {
    for (const link of document.querySelectorAll("[data-in-folder]"))
      activate(link, link.getAttribute("data-in-folder") ?? "");
    hasFrontPage().then((has) => has && activate(find(document, "#home"), "../index.html"));
  }
  // From disk, a browser opens a link that it is asked to download, and lets no page read another
  // file. So the report is opened unseen, and saves itself.
  if (location.protocol === "file:")
    for (const link of document.querySelectorAll(".report-card a[download]"))
      link.addEventListener("click", (event) => {
        event.preventDefault();
        const name = encodeURIComponent(link.getAttribute("download") ?? "");
        document.querySelector("iframe")?.remove();
        const src = `${link.getAttribute("href")}#save=${name}`;
        document.body.append(h("iframe", { src, hidden: true }));
      });
}

/** Save the page, before any script has changed it, if the front page has opened it for that. */
export function saveIfAsked() {
  const [name] = parseFields(location.hash).save ?? [];
  if (!name?.endsWith(".html") || location.protocol !== "file:" || parent === window) return false;
  delete document.documentElement.dataset.theme;
  download(name, `<!doctype html>\n${document.documentElement.outerHTML}`);
  return true;
}
