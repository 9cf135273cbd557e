// The search form, and its results.

import { announce, go, linkTo, param, place } from "./address.js";
import { ApiError, every, tool } from "./api.js";
import { $, empty, failure, fill, h, loading, marked, onChange } from "./dom.js";
import { count, gist, literal } from "./words.js";

const FILTERS = ["in", "category", "subtype", "tag", "metadata", "weak"];
const TOP_K = 30;
const LEAD_CHARS = 90;

const form = $("search");
let last = {};

export function startSearch() {
  form.onsubmit = (event) => {
    event.preventDefault();
    const values = Object.fromEntries(["q", ...FILTERS].map((name) => [name, new FormData(form).get(name)?.trim()]));
    showFilters(false);
    last = {};
    go({ ...values, ...(values.q && place()) }, { jump: true });
  };
  $("filters-toggle").onclick = () => showFilters($("filters").hidden);
  $("filters-clear").onclick = () => {
    setFields([]);
    go(Object.fromEntries(FILTERS.map((name) => [name, null])));
  };
  form.onkeydown = (event) => {
    if (event.key !== "Escape" || $("filters").hidden) return;
    event.preventDefault();
    showFilters(false);
    $("filters-toggle").focus();
  };
  addEventListener("pointerdown", ({ target }) => form.contains(target) || showFilters(false));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, textarea, select, dialog")) return;
    event.preventDefault();
    form.elements.q.select();
  });
}

function showFilters(wanted) {
  $("filters").hidden = !wanted;
  $("filters-toggle").ariaExpanded = wanted;
}

function setFields(values) {
  for (const [at, name] of FILTERS.entries()) {
    if (name === "weak") form.elements.weak.checked = Boolean(values[at]);
    else form.elements[name].value = values[at] ?? "";
  }
  const used = values.filter(Boolean).length;
  if (used) $("filters-toggle").dataset.count = used;
  else delete $("filters-toggle").dataset.count;
}

const drawQuery = onChange((query) => (form.elements.q.value = query ?? ""));
const drawFields = onChange(setFields);
const drawScopes = onChange(([collection, chosen, id, section]) => {
  const scopes = new Map([["", collection ? `The collection ${collection}` : "The whole library"]]);
  if (collection) scopes.set("library", "The whole library");
  if (chosen && !scopes.has(chosen)) scopes.set(chosen, `The chosen ${chosen.split(":")[0]}`);
  if (id) scopes.set(`document:${id}`, "This document");
  if (section) scopes.set(`section:${section}`, "This section");
  fill(form.elements.in, [...scopes].map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
});

export function drawSearch() {
  drawScopes(["collection", "in", "document", "section"].map(param));
  drawQuery(param("q"));
  drawFields(FILTERS.map(param));
}

function metadataOf(text) {
  const pairs = (text?.split("\n") ?? []).filter((line) => line.trim()).map((line) => {
    const [, name, value] = line.match(/^\s*(.+?)\s*=\s*(.*?)\s*$/) ?? [];
    if (!name) throw new ApiError("invalid_argument", `Write the metadata filter “${line}” as name=value.`);
    return [name, /^(-?(0|[1-9]\d*)(\.\d+)?|true|false)$/.test(value) ? JSON.parse(value) : value.replace(/^"(.*)"$/, "$1")];
  });
  return Object.fromEntries(pairs);
}

async function ask() {
  const [kind, id] = param("in")?.split(/:(.*)/) ?? [];
  const values = {
    query: param("q"),
    top_k: TOP_K,
    collection: (!kind && param("collection")) || "*",
    document_ids: kind === "document" ? [id] : null,
    section_id: kind === "section" ? id : null,
    metadata: metadataOf(param("metadata")),
    min_relevance: param("weak") && 0,
    ...Object.fromEntries(["category", "subtype", "tag"].map((name) => [name, param(name)])),
  };
  return every("results", (cursor) => tool("knowledge-search", { ...values, cursor }));
}

/** `{hits}`, `{error}`, or neither while the search runs. */
export function results() {
  const key = JSON.stringify(["q", "collection", ...FILTERS].map(param));
  if (last.key !== key) {
    const own = (last = { key });
    ask().then((hits) => (own.hits = hits), (error) => (own.error = error)).then(() => announce());
  }
  return last;
}

export function searchAgain() {
  last = {};
  announce();
}

export function resultsPage({ hits, error }) {
  if (error) return failure("The search failed", error, searchAgain);
  if (!hits) return loading("Searching…");
  if (!hits.length) {
    const weak = !param("weak") && h("button", { onclick: () => go({ weak: 1 }) }, "Show weak matches");
    return empty("search", "Nothing relevant was found", h("p", null, "Try other words, or fewer filters."), weak);
  }
  // Short words are mostly `the` and `of`. A word's start is enough, as the index matches stems.
  const words = param("q").match(/[\p{L}\p{N}]{4,}|\p{N}+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu) ?? [];
  const stems = words.map((word) => literal(/^\p{sc=Latin}{6,}$/u.test(word) ? word.slice(0, -2) : word));
  const pattern = stems.length ? new RegExp(`((?<![a-z0-9])(?:${stems.join("|")})[a-z]*)`, "iu") : null;
  const total = h("p.faint", { role: "status" }, `${count(hits.length, "passage")}, best first`);
  const header = h("header", null, h("h1", null, param("q")), total);
  return h("div.page", null, header, h("ol.hits", null, hits.map((hit) => h("li", null, hitLink(hit, pattern)))));
}

function hitLink(hit, pattern) {
  const isCurrent = hit.document_id === param("document") && String(hit.start) === param("start");
  const labels = new Set(hit.annotations.flatMap((each) => [...(each.labels ?? []), ...(each.tags ?? [])]));
  const text = gist(hit.text.replace(/^(#{1,6} .*\n+)+(?=.)/, ""));
  const lead = text.lastIndexOf(" ", (pattern ? text.search(pattern) : 0) - LEAD_CHARS);
  return h(
    "a.hit",
    { ...linkTo(place(hit.document_id, { ...hit, section: null })), "aria-current": isCurrent || null, "data-key": hit.chunk_id, dir: "auto" },
    h("span.row", null, h("span.hit-name.clip", null, hit.filename), hit.page && h("span.badge", null, `p. ${hit.page}`)),
    hit.section.length > 0 && h("small.clip", null, hit.section.join(" › ")),
    h("span.hit-text", null, marked(lead > LEAD_CHARS ? `…${text.slice(lead)}` : text, pattern)),
    labels.size > 0 && h("span.chips", null, [...labels].map((label) => h("span.chip", null, label))),
  );
}
