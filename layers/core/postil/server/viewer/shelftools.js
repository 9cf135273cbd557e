// Over the list of documents: its filters, and what can be done with the chosen ones.

import { go, param } from "./address.js";
import { field } from "./dialog.js";
import { choice, h } from "./dom.js";
import { onCatchUp, shelves, Shelves } from "./library.js";
import { metadataFilter } from "./metadata.js";
import { moveDocuments, removeDocuments } from "./organising.js";

const STATES = [["", "All"], ["failed", "Failed"], ["warned", "With warnings"]];

const filtered = new Shelves((key) => {
  const [collection, state, metadata] = JSON.parse(key);
  return { collection: collection ?? "*", status: state === "failed" ? state : null, has_warnings: state === "warned" || null, metadata: metadataFilter(metadata) };
});

export const isFiltered = () => Boolean(param("state") || param("metadata"));

/** The `list` that the front page shows, and its `key` there. */
export function shownShelf() {
  if (!isFiltered()) return { list: shelves, key: param("collection") };
  return { list: filtered, key: JSON.stringify(["collection", "state", "metadata"].map(param)) };
}

onCatchUp(() => filtered.renew(shownShelf().key));

/** The field as it was last drawn. */
let former = null;

export function shelfFilters() {
  const applied = param("metadata")?.replace(/\r?\n/g, "; ") ?? "";
  const metadata = h("input", { type: "search", value: applied, placeholder: "party=Acme; year>=2024", autocomplete: "off", "data-key": "metadata" });
  // The list may change while a filter is being typed.
  if (former && [former.defaultValue, former.value].includes(applied)) {
    metadata.value = former.value;
    metadata.setSelectionRange(former.selectionStart, former.selectionEnd);
  }
  former = metadata;
  const apply = (event) => {
    event.preventDefault();
    go({ state: state.value, metadata: metadata.value.trim() });
  };
  const state = choice(STATES, param("state"), { "data-key": "state", onchange: apply });
  const controls = [field("Show", state), field("With metadata", metadata), h("button", { "data-key": "filter" }, "Filter")];
  return h("form.table-filters.shelf-filters", { onsubmit: apply }, controls);
}

const chosenIds = new Set();

/** The boxes that choose among these documents, and the bar that acts on them. None that is out of sight stays chosen. */
export class Choosing {
  #docs;
  #boxes;
  #last = null;
  #all = h("input", { type: "checkbox", "data-key": "all", onchange: () => this.#choose(this.#docs, this.#all.checked) });
  #told = h("span.faint", { role: "status" });
  #buttons;

  constructor(docs, hasMore) {
    this.#docs = docs;
    for (const id of chosenIds.difference(new Set(docs.map((doc) => doc.document_id)))) chosenIds.delete(id);
    this.#boxes = new Map(docs.map((doc) => [doc, this.#box(doc)]));
    const action = (label, open) => {
      const onclick = () => open(docs.filter((doc) => chosenIds.has(doc.document_id)), (doc) => this.#choose([doc], false));
      return h("button", { onclick, "data-key": label }, label);
    };
    this.#buttons = [action("Move", moveDocuments), action("Remove", removeDocuments)];
    this.bar = h("div.row.choosing", null, h("label.check", null, this.#all, hasMore ? "Select all shown" : "Select all"), this.#told, this.#buttons);
    this.#choose([], false);
  }

  boxOf(doc) {
    return h("label.check", null, this.#boxes.get(doc));
  }

  #box(doc) {
    const onclick = ({ target, shiftKey }) => {
      const at = this.#docs.indexOf(doc);
      const from = shiftKey ? (this.#last ?? at) : at;
      this.#choose(this.#docs.slice(Math.min(from, at), Math.max(from, at) + 1), target.checked);
      this.#last = at;
    };
    return h("input", { type: "checkbox", "aria-label": `Select ${doc.filename}`, "data-key": `select ${doc.document_id}`, onclick });
  }

  #choose(docs, wanted) {
    for (const { document_id } of docs) chosenIds[wanted ? "add" : "delete"](document_id);
    for (const [doc, box] of this.#boxes) box.checked = chosenIds.has(doc.document_id);
    this.#all.checked = chosenIds.size === this.#docs.length;
    this.#all.indeterminate = chosenIds.size > 0 && !this.#all.checked;
    this.#told.textContent = chosenIds.size ? `${chosenIds.size.toLocaleString("en")} selected` : "";
    for (const button of this.#buttons) button.hidden = !chosenIds.size;
  }
}
