import { control, find, h } from "../core/dom.js";
import { search } from "../core/search.js";

/** @typedef {{ page: string, heading: string, address: string, text: string }} Passage */

const MOST_SHOWN = 30;
const FILLER = /\b(what|how|why|is|are|does|do|can|i|my|an?|the|to)\s+|\?/gi;

/**
 * A question or a passage without its filler, and in one spelling.
 * @param {string} text
 */
function keywords(text) {
  const british = text.replace(/(?<=al)iz(?=[aei])/gi, "is").replace(/color/gi, "colour");
  return british.replace(FILLER, "");
}

/**
 * The manual's sections that hold the words in the search box.
 * @param {HTMLElement} root
 * @param {{ entries: Passage[] }} data
 */
export function mount(root, data) {
  const box = control(document, "q");
  /** @param {string} typed */
  const show = (typed) => {
    const query = keywords(typed);
    /** @param {Passage} entry */
    const texts = (entry) => [entry.heading, entry.text].map(keywords);
    const found = query.trim() ? search(data.entries, query, texts) : [];
    find(root, "[role=status]").textContent = query.trim()
      ? `Sections found: ${found.length}`
      : "Type a word in the box above.";
    find(root, "ol").replaceChildren(...found.slice(0, MOST_SHOWN).map((e) => result(e, query)));
  };
  box.value = new URLSearchParams(location.search).get("q") ?? "";
  box.onChange(show);
  show(box.value);
}

/**
 * @param {Passage} passage
 * @param {string} query
 */
function result({ page, heading, address, text }, query) {
  const word = query.trim().toLowerCase().split(/\s+/)[0];
  const start = text.lastIndexOf(" ", text.toLowerCase().indexOf(word) - 60) + 1;
  const excerpt = `${start ? "… " : ""}${text.slice(start, start + 220)} …`;
  const title = page === heading ? page : `${page}: ${heading}`;
  return h("li", {}, h("a", { href: address }, title), h("p", {}, excerpt));
}
