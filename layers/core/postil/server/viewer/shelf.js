// The front page: the collection's documents, newest first.

import { go, linkTo, param, place } from "./address.js";
import { empty, failure, h, loading } from "./dom.js";
import { chooseFiles } from "./dropping.js";
import { overview, statusCounts, user } from "./library.js";
import { forPeople } from "./messages.js";
import { Choosing, isFiltered, shelfFilters, shownShelf } from "./shelftools.js";
import { capital, count, day, dotted, facts, isPending, stage, tally } from "./words.js";

export function statusChip({ status }) {
  const tone = { failed: "bad", superseded: "warn" }[status] ?? "";
  return status !== "ready" && h(`span.chip.${tone}`, null, capital(status));
}

/** Over the documents and over the annotations, with the way from one to the other, and to the findings. */
export function libraryHeader(counted) {
  const tab = (show, label) => h("a", { ...linkTo({ show }), "aria-current": param("show") === show ? "page" : null, "data-key": label }, label);
  const collections = Object.keys(overview.need().value?.collections ?? {});
  const grid = param("collection") ?? (collections.length === 1 ? collections[0] : "*");
  const findings = h("a", { ...linkTo({ show: null, grid }), "data-key": "Findings" }, "Findings");
  return h(
    "header.library-header",
    null,
    h("div", null, h("h1", null, param("collection") ?? "Library"), h("p.faint", null, counted)),
    h("nav.segments", { "aria-label": "Lists" }, tab(null, "Documents"), tab("annotations", "Annotations"), findings),
  );
}

export function shelfState() {
  const { list, key } = shownShelf();
  return { ...list.need(key), key, counts: statusCounts() };
}

export function shelfPage({ value, error, counts }) {
  const { list, key } = shownShelf();
  const unloaded = () => (error ? failure("The library did not load", error, list.retry(key)) : loading("Loading the library…"));
  if (isFiltered()) {
    const counted = value ? `${value.total.toLocaleString("en")} of ${count(tally(counts).total, "document")}` : "\u00a0";
    return h("div.page", null, libraryHeader(counted), shelfFilters(), value ? matching(value) : unloaded());
  }
  if (!value) return unloaded();
  if (!value.documents.length) {
    const how = user.canWrite ? "Drop files here, or let an agent add them." : "Your key can read, but not add.";
    const add = user.canWrite && h("button.primary", { onclick: chooseFiles }, "Choose files");
    return empty("file", `${param("collection") ? "This collection" : "The library"} is empty`, h("p", null, how), add);
  }
  const counted = tally(counts).total ? tally(counts).words : count(value.total, "document");
  return h("div.page", null, libraryHeader(counted), shelfFilters(), listing(value));
}

function matching(value) {
  if (value.documents.length) return listing(value);
  const clear = h("button", { onclick: () => go({ state: null, metadata: null }) }, "Clear the filters");
  return empty("search", "No document matches", value.message && h("p", null, forPeople(value.message)), clear);
}

function listing({ documents, next_cursor }) {
  const { list, key } = shownShelf();
  const choosing = user.canWrite && new Choosing(documents, Boolean(next_cursor));
  return [
    choosing && choosing.bar,
    h("ul.shelf", null, documents.map((doc) => h("li", null, choosing && choosing.boxOf(doc), item(doc)))),
    next_cursor && h("button.show-more", { onclick: () => list.showMore(key), "data-key": "more" }, "Show more"),
  ];
}

function item(doc) {
  const outcome = doc.error ? forPeople(doc.error.message) : facts(doc);
  const state = isPending(doc) ? stage(doc) : outcome;
  const warnings = doc.warnings.length > 0 && h("span.chip.warn", null, count(doc.warnings.length, "warning"));
  return h(
    "a",
    { ...linkTo(place(doc.document_id)), "data-key": doc.document_id },
    h("span.format", { "aria-hidden": true }, { markdown: "MD", text: "TXT" }[doc.format] ?? doc.format?.toUpperCase()),
    h(
      "span.names",
      null,
      h("span.clip", null, doc.filename),
      h("small.clip", null, dotted(!param("collection") && doc.collection, state)),
    ),
    warnings,
    statusChip(doc),
    h("time", { datetime: doc.date_added }, day(doc.date_added)),
  );
}
