// Annotations in a folio's margin, each level with its passage.

import { integer, linkTo, place } from "./address.js";
import { about, every } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { capital, dotted, gist, pageNoun } from "./words.js";

const NOTE_SPACING = 8;

/** Resolves with whether there are any. */
export async function annotate(element, doc, { start, end }) {
  const margin = element.querySelector(".margin");
  const ask = (cursor) => about(doc.document_id, "annotations", { start, end, cursor });
  const own = (await every("annotations", ask)).filter((each) => each.start >= start);
  own.sort((one, other) => one.start - other.start);
  const notes = own.map((each) => ({ blocks: blocksOf(element, each), annotation: each }));
  for (const note of notes) note.element = noteOf(doc, note);
  fill(margin, notes.map((note) => note.element));
  if (notes.length) new ResizeObserver(() => align(margin, notes)).observe(element.firstChild);
  return notes.length > 0;
}

function blocksOf(folio, { start, end }) {
  return [...folio.querySelectorAll("[data-start]")].filter(({ dataset }) => dataset.start < end && dataset.end > start);
}

function align(margin, notes) {
  let free = margin.getBoundingClientRect().top;
  const gaps = notes.map(({ element, blocks }) => {
    const gap = Math.max(0, (blocks[0]?.getBoundingClientRect().top ?? 0) - free);
    free += gap + element.offsetHeight + NOTE_SPACING;
    return gap;
  });
  notes.forEach(({ element }, at) => element.style.setProperty("--gap", `${gaps[at]}px`));
}

function noteOf(doc, { annotation, blocks }) {
  const { labels, categories, subtypes, tags, keywords, summary, notes, related } = annotation;
  const point = (wanted) => () => blocks.forEach((block) => block.classList.toggle("pointed", wanted));
  const pointing = { onpointerenter: point(true), onpointerleave: point(false), onfocusin: point(true), onfocusout: point(false) };
  const chips = [
    ...(labels.length ? labels : categories).map((label) => h("span.chip.strong", null, label)),
    ...[...Object.values(subtypes), ...tags.map((tag) => `#${tag}`)].map((text) => h("span.chip", null, text)),
  ];
  return h(
    annotation.start === integer("start") ? "article.note.current" : "article.note",
    { ...pointing, dir: "auto" },
    h("a.note-quote.clip", linkTo(place(doc.document_id, annotation)), gist(annotation.text) || "A passage"),
    chips.length > 0 && h("div.chips", null, chips),
    summary && h("p", null, summary),
    notes && h("p.faint", null, notes),
    keywords.length > 0 && h("p.faint", null, `Keywords: ${keywords.join(", ")}`),
    related.map((target) => relationOf(doc, target)),
  );
}

function relationOf(doc, target) {
  const name = dotted(capital(target.relation_type), target.page && `${pageNoun(doc.format)} ${target.page}`);
  const text = gist(target.text.replace(/^\|.*\n[ |:-]+\n/, ""));
  return h(
    "a.relation",
    linkTo(place(doc.document_id, target)),
    h("span.row", null, icon("arrow"), name),
    h("span", null, text.length > 160 ? `${text.slice(0, 160)}…` : text),
  );
}
