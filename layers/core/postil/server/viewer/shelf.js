// The front page: the collection's documents, newest first.

import { linkTo, param, place } from "./address.js";
import { empty, failure, h, loading } from "./dom.js";
import { chooseFiles } from "./dropping.js";
import { overview, shelves, showMore, user } from "./library.js";
import { forPeople } from "./messages.js";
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

export function shelfPage({ value, error, counts }) {
  const collection = param("collection");
  if (error && !value) return failure("The library did not load", error, shelves.retry(collection));
  if (!value) return loading("Loading the library…");
  if (!value.documents.length) {
    const how = user.canWrite ? "Drop files here, or let an agent add them." : "Your key can read, but not add.";
    const add = user.canWrite && h("button.primary", { onclick: chooseFiles }, "Choose files");
    return empty("file", `${collection ? "This collection" : "The library"} is empty`, h("p", null, how), add);
  }
  return h(
    "div.page",
    null,
    libraryHeader(tally(counts).total ? tally(counts).words : count(value.total, "document")),
    h("ul.shelf", null, value.documents.map(item)),
    value.next_cursor && h("button.show-more", { onclick: showMore, "data-key": "more" }, "Show more"),
  );
}

function item(doc) {
  const outcome = doc.error ? forPeople(doc.error.message) : facts(doc);
  const state = isPending(doc) ? stage(doc) : outcome;
  const warnings = doc.warnings.length > 0 && h("span.chip.warn", null, count(doc.warnings.length, "warning"));
  const link = h(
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
  return h("li", null, link);
}
