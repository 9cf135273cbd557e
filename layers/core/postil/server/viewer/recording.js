// The dialog that records selected words as a finding's evidence.

import { go } from "./address.js";
import { ApiError, tool } from "./api.js";
import { field, openDialog } from "./dialog.js";
import { choice, fill, h, toast } from "./dom.js";
import { findingsOf, toGrid } from "./findings.js";
import { fieldLabel, stateText, valueText } from "./gridcells.js";
import { valueControl } from "./gridforms.js";
import { forPeople } from "./messages.js";
import { Spot } from "./spot.js";
import { count, rowGist } from "./words.js";

const CLASH = "Someone has changed this finding meanwhile, to what is shown above. Save again to replace it.";

async function cellsOf(id) {
  const { value, error } = await findingsOf.reload(id);
  if (error) throw error;
  return value;
}

/** `chosen` has the selection's `start`, `end` and `text`. `after` places the focus. */
export async function recordFinding(doc, chosen, after) {
  const asked = [tool("get_findings", { document_ids: [doc.document_id] }), cellsOf(doc.document_id)];
  const [grid, cells] = await Promise.all(asked).catch((error) => (toast(error.message), []));
  if (!grid) return;
  const fields = grid.fields.filter(({ name }) => Object.hasOwn(cells, name));
  if (fields.length) return openForm(new Spot(doc, { ...chosen, isPhrase: true }), new FindingForm(fields, cells, chosen.text), after);
  const link = toGrid(doc, "its grid");
  const dialog = openDialog({ title: "No fields yet", body: h("p", null, "A finding is the value of one of the collection's fields. Define them in ", link, ".") });
  link.addEventListener("click", () => dialog.close());
}

function openForm(spot, form, after) {
  async function action() {
    await spot.follow(async ({ chunks }, moved) => form.moveTo(rowGist(chunks[0].text), await cellsOf(moved.document_id)));
    const finding = { document_id: spot.document_id, ...form.finding({ start: spot.start, end: spot.end }) };
    const [{ error }] = (await tool("record_findings", { findings: [finding] })).results;
    const cells = await cellsOf(spot.document_id);
    if (!error) return;
    const hasChanged = error.code === "conflict" && cells[finding.field]?.version !== finding.if_version;
    if (hasChanged) form.showPresent(cells);
    throw new ApiError(error.code, hasChanged ? CLASH : forPeople(error.message));
  }
  const showIt = () => {
    go({ findings: 1 }, { replace: true });
    spot.settle(after);
  };
  openDialog({ title: "Record a finding", look: "docked", body: form.elements, verb: "Save", action, after: showIt });
}

class FindingForm {
  #fields;
  #cells;
  #words;
  #value;
  #name;
  #quote = h("blockquote.quote", { dir: "auto" });
  #about = h("small");
  #slot = h("div");
  #present = h("div.theirs");
  #keep = h("input", { type: "checkbox", name: "keep" });
  #note = h("textarea", { name: "note", rows: 2, dir: "auto" });

  constructor(fields, cells, words) {
    this.#fields = fields;
    this.#cells = cells;
    this.#quote.textContent = this.#words = words.replace(/\s+/g, " ");
    const firstOpen = fields.find(({ name }) => cells[name].status === "pending");
    const options = fields.map(({ name }) => [name, fieldLabel(name)]);
    this.#name = choice(options, firstOpen?.name, { name: "field", onchange: () => this.#choose() });
    this.elements = [this.#quote, field("Field", this.#name), this.#about, this.#slot, this.#present, field("Note", this.#note, "For the reviewer")];
    this.#choose();
  }

  get #definition() {
    return this.#fields.find(({ name }) => name === this.#name.value);
  }

  get #cell() {
    return this.#cells[this.#name.value];
  }

  #choose() {
    const { type, many, unit, description } = this.#definition;
    // The selected words are mostly the value itself. In a list they are one more item.
    const words = ["boolean", "choice"].includes(type) ? [] : [this.#words];
    this.#value = valueControl(this.#definition, many ? [...[this.#cell.value ?? []].flat(), ...words] : words[0]);
    Object.assign(this.#value, { name: "value", required: true });
    fill(this.#slot, field("Value", this.#value, many ? "One item a line" : unit));
    this.#about.textContent = description ?? "";
    this.#about.hidden = !description;
    this.#keep.checked = Boolean(many);
    this.showPresent(this.#cells);
  }

  #standing() {
    return this.#cell.evidence.filter((quotation) => quotation.previous == null);
  }

  /** What saving would replace. */
  showPresent(cells) {
    this.#cells = cells;
    const quotations = this.#standing().length;
    const keep = quotations > 0 && h("label.check", null, this.#keep, `Keep its ${count(quotations, "quotation")} too`);
    this.#present.hidden = this.#cell.status === "pending";
    fill(this.#present, h("strong", null, `Saving replaces this (${stateText(this.#cell)})`), h("p", { dir: "auto" }, valueText(this.#cell)), keep);
  }

  /** After a revision. A cell that says something else there keeps its old version here, so that saving asks first. */
  moveTo(words, cells) {
    this.#quote.textContent = words;
    const isAsSeen = ([name, cell]) => valueText(cell) === valueText(this.#cells[name] ?? cell);
    const checked = Object.entries(cells).map((pair) => (isAsSeen(pair) ? pair : [pair[0], { ...pair[1], version: -1 }]));
    this.showPresent(Object.fromEntries(checked));
  }

  /** An item for record_findings, without its document. */
  finding(range) {
    const { name, many } = this.#definition;
    const text = this.#value.value.trim();
    const kept = this.#keep.checked ? this.#standing().map(({ start, end }) => ({ start, end })) : [];
    const value = many ? text.split("\n").filter((line) => line.trim()) : text;
    return { field: name, value, evidence: [...kept, range], note: this.#note.value, if_version: this.#cell.version };
  }
}
