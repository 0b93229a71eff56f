/** What ties a report to the site around it. */

import { parseFields } from "./address.js";
import { h } from "./dom.js";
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

/** Give a report its links to the front page and to its files, if it lies among them. */
export function linkToSite() {
  if (liesIn(location.pathname, document.body.dataset.folder))
    for (const link of document.querySelectorAll("[data-in-site]")) {
      link.setAttribute("href", link.getAttribute("data-in-site") ?? "");
      link.closest("[hidden]")?.removeAttribute("hidden");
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
