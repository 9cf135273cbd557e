// Makes each footnote's mark a link to its note.

import { linkTo, place } from "./address.js";
import { about } from "./api.js";
import { h, toast } from "./dom.js";
import { gist } from "./words.js";

const linked = new WeakSet();

export async function linkFootnotes(doc, folio) {
  if (linked.has(folio) || !folio.facts.text.includes("[^")) return;
  linked.add(folio);
  await folio.worded;
  try {
    const { start, end } = folio.facts;
    for (const mark of (await about(doc.document_id, "footnotes", { start, end })).marks) link(doc, folio, mark);
  } catch (error) {
    if (folio.element.isConnected) toast(`The footnotes cannot be followed. ${error.message}`);
  }
}

function link(doc, folio, mark) {
  const [range] = folio.rangesOf(mark);
  if (!range) return;
  const attributes = { "aria-label": `Footnote ${mark.label}`, title: gist(mark.note.text), draggable: "false" };
  const anchor = h("a.footnote-mark", { ...linkTo(place(doc.document_id, mark.note)), ...attributes });
  if (folio.facts.image) layOver(anchor, range, folio.content);
  else wrap(anchor, range.startContainer.parentElement.closest("sup"));
}

function wrap(anchor, sign) {
  if (!sign || sign.closest("a")) return;
  sign.replaceWith(anchor);
  anchor.append(sign);
}

/** In shares of the page, so that it holds at any zoom. */
function layOver(anchor, range, leaf) {
  const [box, page] = [range.getBoundingClientRect(), leaf.getBoundingClientRect()];
  anchor.style.left = `${((box.left + box.width / 2 - page.left) / page.width) * 100}%`;
  anchor.style.top = `${((box.top + box.height / 2 - page.top) / page.height) * 100}%`;
  leaf.append(anchor);
}
