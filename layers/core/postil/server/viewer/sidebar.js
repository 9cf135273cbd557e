// The side panel: the collection's documents and their contents, as one tree.

import { go, href, integer, list, param, place } from "./address.js";
import { $, empty, failure, fill, fromServer, h, iconButton, loading, onChange } from "./dom.js";
import { deleteEntry, editEntry } from "./editing.js";
import { collectionChoices, documents, indexes, isEditable, onCatchUp, shelf, shelves, showMore } from "./library.js";
import { ancestors, matches, sectionAt, sift } from "./outline.js";
import { statusChip } from "./shelf.js";
import { lookFurther, renewTitles, titled } from "./titles.js";
import { Tree } from "./tree.js";
import { count, isReadable, pageNoun } from "./words.js";

const DEFAULT_DEPTH = 4;
const MAX_DEPTH = 99;
const EVERY_SECTION = "all";

const tree = new Tree($("tree"));
const focusRow = (key) => tree.focus(key);
const depth = () => integer("depth") || DEFAULT_DEPTH;
const filter = () => param("filter")?.trim() ?? "";

export function startSidebar() {
  onCatchUp(renewTitles);
  const levels = [1, 2, 3, 4, 5, 6].map((level) => h("option", { value: level }, count(level, "level")));
  fill($("depth"), levels, h("option", { value: MAX_DEPTH }, "All levels"));
  $("depth").onchange = ({ target }) => go({ depth: Number(target.value) === DEFAULT_DEPTH ? null : target.value });
  $("collection").onchange = ({ target }) => go({ collection: target.value, in: null, open: null, closed: null, ...place(), show: param("show") === "annotations" ? "annotations" : null });
  // One entry in the history for a filter, not one for each letter.
  $("filter").oninput = ({ target }) => go({ filter: target.value, closed: null }, { replace: Boolean(param("filter")) });
  $("filter").onkeydown = (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    tree.focus();
  };
  $("expand").onclick = () => {
    const kept = [...list("open")].filter((key) => documents.has(key));
    go({ open: new Set(list("open").has(EVERY_SECTION) ? kept : [...kept, EVERY_SECTION]), closed: null });
  };
}

const drawCollections = onChange(([choices, chosen]) => {
  fill($("collection"), choices.map(([value, label]) => h("option", { value }, label)));
  $("collection").value = chosen ?? "";
});

const drawState = onChange(([state, message]) => {
  const states = {
    loading: () => loading("Loading the contents…"),
    failed: () => failure("The library did not load", { message }, shelves.retry(param("collection"))),
    empty: () => empty("file", "No documents yet"),
    unmatched: () => empty("search", "No title matches", h("p", null, "To look inside documents, search at the top.")),
  };
  fill($("tree-state"), states[state]?.());
});

export function drawSidebar() {
  drawCollections([collectionChoices(), param("collection")]);
  if ($("filter").value !== (param("filter") ?? "")) $("filter").value = param("filter") ?? "";
  $("depth").value = depth() > 6 ? MAX_DEPTH : depth();
  $("expand").ariaPressed = list("open").has(EVERY_SECTION);

  const { value, error } = shelf();
  const view = { open: list("open"), closed: list("closed"), summaries: list("summaries"), deeper: 0 };
  const found = filter() && value ? titled(filter()) : null;
  const rows = value ? rowsOf(value, found, view) : [];
  tree.show(rows);
  let state = found ? "unmatched" : "empty";
  if (rows.length) state = null;
  else if (!value) state = error ? "failed" : "loading";
  else if (found?.isLooking) state = "loading";
  drawState([state, error?.message]);
  const notes = [
    view.deeper && `The depth limit hides ${count(view.deeper, "section")}.`,
    found?.isLooking && found.unchecked && `Still looking, in ${count(found.unchecked, "more document")}…`,
  ];
  $("tree-note").textContent = notes.filter(Boolean).join(" ");
}

/** A jump shows its place in the tree, also within what had been folded. */
export function unfoldPlace() {
  const chosen = chosenIn(indexes.get(param("document"))?.value ?? []);
  const closed = list("closed");
  closed.delete(param("document"));
  for (const { entry } of chosen ? ancestors(chosen) : []) closed.delete(entry.section_id);
  history.replaceState(history.state, "", href({ closed }));
}

/** `found` is what the filter has found in the whole library, if there is a filter. */
function rowsOf({ documents: listed, total, next_cursor }, found, view) {
  const current = param("document") && documents.need(param("document")).value;
  const isUnlisted = current && !listed.some((doc) => doc.document_id === current.document_id);
  const own = isUnlisted ? [current, ...listed] : listed;
  const isAlone = own.length === 1 && !next_cursor && isReadable(own[0]);
  // A document that is alone needs no row of its own, unless the filter asks for its name.
  if (isAlone && !(filter() && matches(filter(), own[0].filename))) return sectionRows(own[0], 0, filter(), view);
  const all = new Map(own.map((doc) => [doc.document_id, doc]));
  for (const doc of found?.documents ?? []) if (!all.has(doc.document_id)) all.set(doc.document_id, doc);
  const holders = new Set(found?.documents.filter((doc) => doc.in_sections).map((doc) => doc.document_id));
  const rows = [...all.values()].flatMap((doc) => documentRows(doc, holders.has(doc.document_id), view));
  const action = (label, activate) => [...rows, { key: "more", level: 1, kind: "action", label, activate }];
  if (found?.error) return action(`${found.error.message} Select to try again.`, lookFurther);
  if (found) return found.unchecked && !found.isLooking ? action(`Look further (${count(found.unchecked, "more document")})`, lookFurther) : rows;
  return next_cursor ? action(`Show more (${listed.length.toLocaleString("en")} of ${count(total, "document")})`, showMore) : rows;
}

/** What is open by default is listed in `closed` once it is shut, and anything else in `open`. */
function expansion(key, byDefault, { open, closed }) {
  const toggle = (wanted) => {
    for (const [keys, belongs] of [[open, wanted], [closed, !wanted && byDefault]]) keys[belongs ? "add" : "delete"](key);
    go({ open, closed });
  };
  return { expanded: !closed.has(key) && (byDefault || open.has(key)), toggle };
}

function documentRows(doc, isKnownToMatch, view) {
  const id = doc.document_id;
  const isCurrent = id === param("document");
  const isNamed = matches(filter(), doc.filename);
  const holdsMatch = isKnownToMatch || Boolean(filter() && sift(indexes.get(id)?.value ?? [], filter(), depth()).kept.length);
  if (!isNamed && !holdsMatch) return [];
  const row = {
    key: id,
    level: 1,
    kind: "document",
    label: doc.filename,
    look: doc.status,
    draw: () => ({ end: statusChip(doc) }),
    activate: () => visit(place(id)),
    ...(isReadable(doc) && expansion(id, isCurrent || holdsMatch, view)),
  };
  const below = row.expanded ? sectionRows(doc, 1, holdsMatch ? filter() : "", view) : [];
  return [{ ...row, selected: isCurrent && !below.some((each) => each.selected) }, ...below];
}

function sectionRows(doc, above, wanted, view) {
  const id = doc.document_id;
  const { value: nodes, error } = indexes.need(id);
  const message = (label, activate) => [{ key: `${id} state`, level: above + 1, kind: "message", label, activate }];
  if (error && !nodes) return message(`${error.message} Select to try again.`, indexes.retry(id));
  if (!nodes) return message("Loading…");
  if (!nodes.length) return message("This document has no headings.", () => visit(place(id)));

  const { kept, deeper } = sift(nodes, wanted, depth());
  view.deeper += deeper;
  const chosen = id === param("document") ? chosenIn(nodes) : null;
  const [onPath, parents] = [new Set(chosen ? ancestors(chosen) : []), new Set(kept.map((node) => node.parent))];
  const isAlone = nodes.filter((node) => !node.parent).length === 1;
  const rows = new Map();
  for (const node of kept) {
    if (node.parent && !rows.get(node.parent)?.expanded) continue;
    const byDefault = Boolean(wanted) || onPath.has(node) || view.open.has(EVERY_SECTION) || (isAlone && !node.parent);
    const folding = parents.has(node) && expansion(node.entry.section_id, byDefault, view);
    rows.set(node, { ...entryRow(doc, node, view), level: above + node.depth, selected: node === chosen, ...folding });
  }
  return [...rows.values()];
}

/** The section that is being read; or, until the user scrolls, the one that was asked for. */
function chosenIn(nodes) {
  if (integer("at") !== null) return sectionAt(nodes, integer("at"), depth());
  const named = nodes.find(({ entry, depth: level }) => entry.section_id === param("section") && level <= depth());
  if (named || integer("start") !== null) return named ?? sectionAt(nodes, integer("start"), depth());
  const onPage = ({ entry, depth: level }) => level <= depth() && entry.page && entry.page <= integer("page");
  return nodes.find((node) => onPage(node) && node.entry.page === integer("page")) ?? nodes.findLast(onPage);
}

function entryRow(doc, { entry }, { summaries }) {
  const { section_id: key, title, page, summary_html: summary } = entry;
  const showsSummary = Boolean(summary) && summaries.has(key);
  const toggleSummary = () => {
    const shown = list("summaries");
    if (!shown.delete(key)) shown.add(key);
    go({ summaries: shown });
  };
  const edit = () => editEntry(doc, key, focusRow);
  const summaryButton = { class: "small", name: "summary", "aria-expanded": showsSummary };
  return {
    key,
    label: title,
    description: page && `${pageNoun(doc.format)} ${page}`,
    look: [page, summary, showsSummary, isEditable(doc)],
    draw: () => ({
      end: [
        isEditable(doc) && iconButton("pencil", `Edit ${title}`, edit, { class: "small on-demand", name: "edit" }),
        summary && iconButton("summary", `Summary of ${title}`, toggleSummary, summaryButton),
        page && h("span.badge", { "data-number": page }),
      ],
      below: showsSummary && h("div.summary", null, fromServer(summary)),
    }),
    activate: () => visit(place(doc.document_id, { page, start: entry.start, end: entry.anchor_end, section: key })),
    keys: isEditable(doc) && { F2: edit, Delete: () => deleteEntry(doc, key, focusRow) },
  };
}

/** A document that was opened stays unfolded when another is. */
function visit(changes) {
  go({ ...changes, open: list("open").add(changes.document) }, { jump: true });
}
