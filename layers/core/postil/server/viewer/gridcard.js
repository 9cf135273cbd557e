// What is said of one cell above its page: the value, its quotations, and who wrote what.

import { differences } from "./differences.js";
import { h } from "./dom.js";
import { STATES, derivedMark, fieldLabel, isNoneFound, stateIcon, stateText, valueText } from "./gridcells.js";
import { dotted } from "./words.js";

/** `earlier` is the cell as it was before someone changed it just now. `showQuotation` takes a position. */
export function card({ definition, cell, earlier, position }, showQuotation) {
  const { label, tone } = STATES[cell.status];
  const hasUnit = definition.unit && cell.value !== null;
  const title = h("h2", null, fieldLabel(definition.name));
  const chips = [cell.stated === false && h("span.chip.row", null, derivedMark(), "Derived"), h(`span.chip.row.${tone}`, null, stateIcon(cell.status), label)];
  const value = h(isNoneFound(cell) ? "p.finding-value.none-found" : "p.finding-value", { dir: "auto" }, valueText(cell), hasUnit && h("small", null, ` ${definition.unit}`));
  // A long quotation pushes the others out of view, and they may be what proves the value.
  const turn = { type: "button", onclick: () => showQuotation(position + 1), "aria-keyshortcuts": "E", "data-hint": "E" };
  const more = cell.evidence.length > 1 && h("button.more-evidence", turn, `Evidence ${position + 1} of ${cell.evidence.length}`);
  const quotations = cell.evidence.map((quotation, at) => quotationItem(quotation, cell, at === position, () => showQuotation(at)));
  return [
    earlier && h("p.theirs", { role: "alert" }, `This changed just now. It was: ${dotted(valueText(earlier), stateText(earlier))}`),
    h("div.row.finding-title", null, title, chips),
    definition.description && h("p.faint.description", { dir: "auto", title: definition.description }, definition.description),
    cell.status === "pending" ? h("p.faint", null, "Nothing is recorded yet.") : h("div.row.finding-line", null, value, more),
    cell.status === "stale" && h("p.warn", null, whyStale(cell)),
    quotations.length > 0 && h("ol.quotations", null, quotations),
    cell.note && h("p", { dir: "auto" }, h("span.faint", null, "Note: "), cell.note),
    cell.reason && h("p", { dir: "auto" }, h("span.faint", null, "Reason: "), cell.reason),
  ];
}

export const byline = ({ author, reviewed_by, status }) => dotted(author && `Recorded by ${author}`, reviewed_by && `${status} by ${reviewed_by}`);

export const hasChangedWords = (cell) => cell.evidence.some((quotation) => quotation.previous != null);

function whyStale(cell) {
  if (hasChangedWords(cell)) return "A revision changed the evidence.";
  return isNoneFound(cell) ? "The document was revised after this was looked for." : "The value does not fit this collection's field.";
}

function quotationItem(quotation, cell, isShown, onclick) {
  const { text, previous, page, section, item } = quotation;
  const proves = item != null && `for “${valueText({ value: [cell.value].flat()[item] })}”`;
  const where = h("small.clip", null, dotted(page && `p. ${page}`, proves, isShown && section.at(-1)));
  const attributes = { type: "button", onclick, "aria-current": isShown ? "true" : null };
  if (previous == null) return h("li", null, h("button.quotation", attributes, h("span.quoted", { dir: "auto" }, text), where));
  const [before, after] = differences(previous, text);
  const half = (label, words) => h("span.half", null, h("small", null, label), h("span.half-text", { dir: "auto" }, words));
  return h("li", null, h("button.quotation", attributes, h("span.halves", null, half("Before", before), half("Now", text ? after : h("em", null, "These words were removed."))), where));
}
