// A search's results, which are kept up to date while they show.

import { go, linkTo, param, place } from "./address.js";
import { tool } from "./api.js";
import { Cache } from "./cache.js";
import { choice, empty, failure, h, loading, marked } from "./dom.js";
import { collectionChoices, onCatchUp } from "./library.js";
import { metadataFilter } from "./metadata.js";
import { count, day, dotted, gist, literal } from "./words.js";

export const FILTERS = ["in", "category", "subtype", "tag", "metadata", "weak"];
const TOP_K = 30;
const LEAD_CHARS = 90;

const searches = new Cache(ask);
const keyInUrl = () => JSON.stringify(["q", "collection", ...FILTERS].map(param));

onCatchUp(() => searches.renew(keyInUrl()));

export const forgetResults = () => searches.clear();

export const results = () => ({ ...searches.need(keyInUrl()), key: keyInUrl(), collections: collectionChoices() });

async function ask() {
  const [kind, id] = param("in")?.split(/:(.*)/) ?? [];
  const values = {
    query: param("q"),
    top_k: TOP_K,
    collection: (!kind && param("collection")) || "*",
    document_ids: kind === "document" ? [id] : null,
    section_id: kind === "section" ? id : null,
    metadata: metadataFilter(param("metadata")),
    min_relevance: param("weak") && 0,
    ...Object.fromEntries(["category", "subtype", "tag"].map((name) => [name, param(name)])),
  };
  let page = {};
  const hits = [];
  do {
    page = await tool("knowledge-search", { ...values, cursor: page.next_cursor });
    hits.push(...page.results);
  } while (page.next_cursor);
  return { hits, pending: page.pending, more: page.more, corrected: page.corrected_query };
}

export function resultsPage({ value, error, key, collections }) {
  if (!value) return error ? failure("The search failed", error, searches.retry(key)) : loading("Searching…");
  const { hits, pending, more, corrected } = value;
  const total = more ? `The best ${count(hits.length, "passage")}` : count(hits.length, "passage");
  const header = h(
    "header",
    null,
    h("h1", null, param("q")),
    h("div.row.scope", null, h("span", { role: "status" }, `${total} in`), scope(collections)),
    corrected && h("p.faint", null, `A word seemed misspelt, so these are for “${corrected}”.`),
    pending > 0 && h("p.pending", { role: "status" }, `${count(pending, "document is", "documents are")} still being read, so more may follow. This list keeps up.`),
  );
  const pattern = patternOf(corrected ?? param("q"));
  return h("div.page", null, header, hits.length ? h("ol.hits", null, hits.map((hit) => h("li", null, hitLink(hit, pattern)))) : nothing());
}

function scope(collections) {
  const [kind] = param("in")?.split(":") ?? [];
  const narrower = kind && kind !== "library" ? [[":", `The chosen ${kind}`]] : [];
  const chosen = narrower.length ? ":" : (!kind && param("collection")) || "";
  const onchange = ({ target }) => go({ collection: target.value, in: null });
  return choice([...narrower, ...collections], chosen, { "aria-label": "Collection searched", "data-key": "scope", onchange });
}

function nothing() {
  const weak = !param("weak") && h("button", { onclick: () => go({ weak: 1 }, { jump: true }) }, "Show weak matches");
  return empty("search", "Nothing relevant was found", h("p", null, "Try other words, or fewer filters."), weak);
}

function patternOf(query) {
  // Short words are mostly `the` and `of`. A word's start is enough, as the index matches stems.
  const words = query.match(/[\p{L}\p{N}]{4,}|\p{N}+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu) ?? [];
  const stems = words.map((word) => literal(/^\p{sc=Latin}{6,}$/u.test(word) ? word.slice(0, -2) : word));
  return stems.length ? new RegExp(`((?<![a-z0-9])(?:${stems.join("|")})[a-z]*)`, "iu") : null;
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
    h("small.clip", null, dotted(hit.collection, hit.date_added && day(hit.date_added), hit.section.join(" › "))),
    h("span.hit-text", null, marked(lead > LEAD_CHARS ? `…${text.slice(lead)}` : text, pattern)),
    labels.size > 0 && h("span.chips", null, [...labels].map((label) => h("span.chip", null, label))),
  );
}
