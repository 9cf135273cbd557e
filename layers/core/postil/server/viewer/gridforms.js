// The forms that reject and correct a finding. They are no dialogs, so the page beside them can be read and selected.

import { field, whenSent } from "./dialog.js";
import { choice, fill, h } from "./dom.js";
import { isNoneFound } from "./gridcells.js";
import { shortened } from "./words.js";

const REASON_CHARS = 2000;
const QUOTED_CHARS = 160;

/** The reasons given on this visit, which the next rejection offers. */
const reasons = new Set();

/** `on` has `save(arguments)`, whose failure the form shows, `cancel()`, `edited()` and `pickWords()`. */
function inlineForm({ look, label, verb }, body, on, values) {
  const fault = h("p.fault", { role: "alert" });
  const buttons = h("div.actions", null, h("button", { type: "button", onclick: on.cancel }, "Cancel"), h("button.primary", { type: "submit" }, verb));
  let hasBegun = false;
  const onkeydown = (event) => {
    if (event.isComposing) return;
    // The key that opened the form may still be down, and would type itself over the value.
    hasBegun ||= !event.repeat;
    if (!hasBegun) return event.preventDefault();
    if (event.key === "Escape") on.cancel();
    // Enter saves from every control, but in a list it starts the next item.
    else if (event.key === "Enter" && !event.target.matches("button") && (event.ctrlKey || event.metaKey || !event.target.matches(".list"))) form.requestSubmit();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  const form = h(`form.form.verdict-form.${look}`, { "aria-label": label, onkeydown }, body, fault, buttons);
  whenSent(form, fault, () => on.save(values()));
  form.addEventListener("input", on.edited);
  return form;
}

export class Rejection {
  #reason = h("input", { required: true, maxlength: REASON_CHARS, autocomplete: "off", list: "reasons", dir: "auto" });

  constructor(on) {
    const earlier = h("datalist", { id: "reasons" }, [...reasons].map((reason) => h("option", { value: reason })));
    const body = [field("Reason", this.#reason, "for whoever looks again"), earlier];
    const values = () => {
      reasons.add(this.#reason.value);
      return { reason: this.#reason.value };
    };
    this.element = inlineForm({ look: "rejection", label: "Reject the finding", verb: "Reject" }, body, on, values);
  }

  focus() {
    this.#reason.focus();
  }

  type(text) {
    this.#reason.value = text;
    this.#reason.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

export class Correction {
  #definition;
  #value;
  #none;
  #kept = h("div.kept");
  #words = h("textarea", { rows: 1, placeholder: "Select other words, or type them", "aria-label": "Other words", dir: "auto" });
  /** The present evidence: `{box, quotation}`. */
  #quotations = [];
  #selected = null;
  #reading;

  constructor(definition, shown, on) {
    this.#definition = definition;
    this.#value = valueControl(definition, shown.cell.value);
    this.#none = h("input", { type: "checkbox", checked: isNoneFound(shown.cell) });
    this.#value.addEventListener("input", () => (this.#none.checked = false));
    this.#words.addEventListener("input", () => this.#replaceEvidence(), { once: true });
    const hint = definition.many ? "one item a line; Ctrl+Enter saves" : (definition.unit ?? { date: "such as 2027-03-31" }[definition.type]);
    const pick = h("button", { type: "button", onclick: on.pickWords, title: "With the arrows and Shift. C comes back here" }, "Select on the page");
    const body = [
      h("div.value-line", null, field("Value", this.#value, hint), h("label.check", null, this.#none, "None found")),
      h("fieldset", null, h("legend", null, "Evidence"), this.#kept, h("div.other-words", null, this.#words, pick)),
    ];
    this.element = inlineForm({ look: "correction", label: "Correct the finding", verb: "Save and approve" }, body, on, () => this.#values());
    this.follow(shown);
  }

  focus() {
    this.#value.focus();
    this.#value.select?.();
  }

  /** As if it were typed into the value. A list of options goes to the first that begins so. */
  type(text) {
    const options = this.#value.options && [...this.#value.options];
    const value = options ? options.find(({ label }) => label.toLowerCase().startsWith(text.toLowerCase()))?.value : text;
    if (value === undefined) return;
    this.#value.value = value;
    this.#value.setSelectionRange?.(text.length, text.length);
    this.#value.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** Offers this state's evidence. What was typed stays, but a selection's offsets hold only in its own reading. */
  follow({ doc, cell }) {
    const reading = `${doc.document_id} ${doc.reading}`;
    if (reading !== this.#reading) this.#selected = null;
    this.#reading = reading;
    const standing = cell.evidence.filter(({ text }) => text);
    // The same quotations keep their ticks.
    if (JSON.stringify(standing) === JSON.stringify(this.#quotations.map(({ quotation }) => quotation))) return;
    this.#quotations = standing.map((quotation) => ({ quotation, box: h("input", { type: "checkbox", checked: !this.#words.value }) }));
    const line = ({ box, quotation }) => h("label.check", null, box, h("q.clip", { dir: "auto" }, shortened(quotation.text, QUOTED_CHARS)));
    fill(this.#kept, this.#quotations.map(line));
  }

  /** Takes words that were selected on the page. */
  take(selected) {
    if (!this.#words.value) this.#replaceEvidence();
    this.#selected = selected;
    this.#words.value = selected.text;
    this.element.dispatchEvent(new Event("input"));
  }

  #replaceEvidence() {
    for (const { box } of this.#quotations) box.checked = false;
  }

  #values() {
    const text = this.#value.value.trim();
    const words = this.#words.value.trim();
    // What proved a value is no evidence that there is none.
    const kept = this.#none.checked ? [] : this.#quotations.filter(({ box }) => box.checked);
    const evidence = kept.map(({ quotation: { start, end } }) => ({ start, end }));
    if (words) evidence.push(words === this.#selected?.text ? { start: this.#selected.start, end: this.#selected.end } : { quote: words });
    if (this.#none.checked) return { none_found: true, evidence };
    if (!text) throw new Error("Give a value, or tick “None found”.");
    if (!evidence.length) throw new Error("A value needs evidence. Select its words on the page, or type them.");
    return { value: this.#definition.many ? text.split("\n").filter((line) => line.trim()) : text, evidence };
  }
}

/** The server reads what is typed, so a number or a date may be written in any usual way. */
export function valueControl({ type, options, many }, value) {
  if (many) return h("textarea.list", { rows: 3, dir: "auto" }, [value ?? []].flat().join("\n"));
  const text = String(value ?? "");
  if (type === "boolean") return choice([["", ""], ["true", "Yes"], ["false", "No"]], text);
  if (type === "choice") return choice(["", ...options].map((option) => [option, option]), text);
  // An input would drop a text's line breaks.
  if (text.includes("\n")) return h("textarea", { rows: 3, dir: "auto" }, text);
  return h("input", { value: text, autocomplete: "off", dir: "auto" });
}
