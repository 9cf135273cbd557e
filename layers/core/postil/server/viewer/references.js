// Makes each footnote's mark a link to its note, and each cited clause's number a link to that clause.

import { linkTo, place } from "./address.js";
import { about } from "./api.js";
import { h, toast } from "./dom.js";
import { gist } from "./words.js";

const linked = new WeakSet();

/** Resolves with whether it changed the folio's text nodes, so that what is painted on them has to be painted again. */
export async function linkReferences(doc, folio) {
  if (linked.has(folio)) return false;
  linked.add(folio);
  await folio.worded;
  const { start, end, image } = folio.facts;
  const { references } = await about(doc.document_id, "references", { start, end }).catch((error) => {
    // An outage has its own notice.
    if (folio.element.isConnected && error.code !== "unavailable") toast(`Footnotes and cited clauses cannot be followed. ${error.message}`);
    return { references: [] };
  });
  const placed = references.map((reference) => ({ reference, ranges: folio.rangesOf(reference) })).filter(({ ranges }) => ranges.length);
  if (!placed.length) return false;
  folio.rewrite(() => {
    // From the end, so that cutting a text node moves none of the ranges that are still to come.
    for (const { reference, ranges } of placed.toReversed()) {
      const link = (isFirst) => linkFor(doc, reference, isFirst);
      if (reference.kind === "clause") wrap(ranges.toReversed().flatMap(cutOut).reverse(), link);
      else if (image) layOver(ranges[0], link(true), folio.content);
      else wrap([ranges[0].startContainer.parentElement.closest("sup")], link);
    }
  });
  return true;
}

/** Puts the focus on the link after the one that has it, or else on the first at or after `from`. */
export function focusReference(folios, from) {
  const startOf = (link) => Number(link.dataset.at);
  const offset = document.activeElement.matches("a[data-at]") ? startOf(document.activeElement) + 1 : from;
  const ahead = [...folios.element.querySelectorAll("a[data-at]")].filter((link) => startOf(link) >= offset);
  const [link] = ahead.sort((one, other) => startOf(one) - startOf(other));
  if (link) link.focus();
  else toast("No footnote or clause is cited from here on in the pages that are shown.");
}

/** A reference may take several links, such as one for each word. Only its first is a stop for Tab. */
function linkFor(doc, { kind, label, start, target }, isFirst) {
  const attributes = { ...linkTo(place(doc.document_id, target)), title: gist(target.text), draggable: "false" };
  const name = kind === "footnote" ? `Footnote ${label}` : null;
  return h(`a.${kind}-mark`, { ...attributes, "aria-label": name, ...(isFirst ? { "data-at": start } : { tabindex: -1 }) });
}

function wrap(nodes, link) {
  const free = nodes.filter((node) => node && !node.parentElement.closest("a"));
  free.forEach((node, at) => {
    const anchor = link(at === 0);
    node.replaceWith(anchor);
    anchor.append(node);
  });
}

/** Cuts the text nodes at a range's ends, and gives those between, the last one first. */
function cutOut({ startContainer, startOffset, endContainer, endOffset, commonAncestorContainer }) {
  endContainer.splitText(endOffset);
  const first = startContainer.splitText(startOffset);
  const nodes = [first];
  if (startContainer === endContainer) return nodes;
  const walker = document.createTreeWalker(commonAncestorContainer, NodeFilter.SHOW_TEXT);
  walker.currentNode = first;
  while (nodes[0] !== endContainer) nodes.unshift(walker.nextNode());
  return nodes.filter((node) => node.data.trim());
}

/** On a picture a footnote's mark is too small to hit. Its link is placed in shares of the page, which hold at any zoom. */
function layOver(range, anchor, leaf) {
  const [box, page] = [range.getBoundingClientRect(), leaf.getBoundingClientRect()];
  anchor.style.left = `${((box.left + box.width / 2 - page.left) / page.width) * 100}%`;
  anchor.style.top = `${((box.top + box.height / 2 - page.top) / page.height) * 100}%`;
  leaf.querySelector(".words").after(anchor);
}
