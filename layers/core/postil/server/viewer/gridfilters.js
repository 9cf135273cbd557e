// The controls that filter the grid.

import { go, param } from "./address.js";
import { findingsPath, request } from "./api.js";
import { field, openDialog } from "./dialog.js";
import { choice, h, icon, onChange, refill } from "./dom.js";
import { STATES, derivedMark, fieldLabel, stateIcon } from "./gridcells.js";
import { conditions, partsOf } from "./gridquery.js";

const TYPING_MS = 250;
const SIGNS = { "=": "is", "!=": "is not", "~": "contains", ">=": "is at least", "<=": "is at most", ">": "is more than", "<": "is less than" };
const DATE_SIGNS = { ">=": "is on or after", "<=": "is on or before", ">": "is after", "<": "is before" };
const SIGNS_OF_TYPE = { text: ["~", "=", "!="], number: [">=", "<=", ">", "<", "=", "!="], date: [">=", "<=", ">", "<", "=", "!="] };
// The server takes a comparison with nothing to ask whether none was found.
const WITHOUT_VALUE = { none: ["=", "has none found"], some: ["!=", "has a value"] };

export class Filters {
  #rows;
  #text = h("input", { type: "search", placeholder: "Filter rows", "aria-label": "Filter by name or value", autocomplete: "off" });
  #controls = h("div.contents-only");
  #states = h("div.row.grid-states", { role: "group", "aria-label": "Filter by status" });

  constructor(rows) {
    this.#rows = rows;
    let pause;
    this.#text.oninput = () => {
      clearTimeout(pause);
      pause = setTimeout(() => this.#text.isConnected && go({ having: this.#text.value.trim() }, { replace: true }), TYPING_MS);
    };
    this.element = h("div.grid-filters", null, h("div.row", null, this.#text, this.#controls), this.#states);
  }

  draw() {
    const { view } = this.#rows;
    this.element.hidden = !view?.fields.length;
    if (this.element.hidden) return;
    if (document.activeElement !== this.#text) this.#text.value = param("having") ?? "";
    this.#drawControls([view.fields, param("only"), conditions()]);
    this.#drawStates([(param("only") && view.field_counts[param("only")]) || view.counts, param("status")]);
  }

  #drawControls = onChange(([fields, only, where]) => {
    const columns = [["", "All fields"], ...fields.map(({ name }) => [name, fieldLabel(name)])];
    const chip = (condition) => {
      const words = conditionText(condition, fields);
      const onclick = () => {
        go({ where: where.filter((each) => each !== condition).join("\n") });
        this.#text.focus();
      };
      return h("button.condition", { onclick, "aria-label": `Remove the filter: ${words}` }, h("span.clip", null, words), icon("close"));
    };
    refill(
      this.#controls,
      choice(columns, only, { "aria-label": "Fields shown", "data-key": "only", onchange: ({ target }) => go({ only: target.value }) }),
      h("button", { onclick: () => addCondition(this.#rows), "data-key": "condition", "aria-label": "Add a filter" }, icon("sliders"), h("span.wide", null, "Add a filter")),
      where.map(chip),
    );
  });

  /** These are also the grid's legend. */
  #drawStates = onChange(([counts, chosen]) => {
    const button = ([status, { label }]) => {
      const attributes = { "aria-pressed": status === chosen, "data-key": status, onclick: () => go({ status: status === chosen ? null : status }) };
      return h("button.quiet", attributes, stateIcon(status), `${label} `, h("b", null, counts[status].toLocaleString("en")));
    };
    // Each count has room for the total. Otherwise a verdict could wrap the line, and so move the grid.
    const total = Object.keys(STATES).reduce((sum, status) => sum + counts[status], 0);
    this.#states.style.setProperty("--digits", total.toLocaleString("en").length);
    refill(this.#states, Object.entries(STATES).map(button), h("span.row.faint", null, derivedMark(), "Derived"));
  });
}

const signText = (sign, type) => (type === "date" && DATE_SIGNS[sign]) || SIGNS[sign];

function conditionText(condition, fields) {
  const [name, sign, value] = partsOf(condition);
  const type = fields.find((each) => each.name === name)?.type;
  const words = value ? `${signText(sign, type)} ${value}` : Object.values(WITHOUT_VALUE).find(([own]) => own === sign)?.[1];
  return `${fieldLabel(name)} ${words}`;
}

function addCondition(rows) {
  const { fields } = rows.view;
  const column = choice(fields.map(({ name }) => [name, fieldLabel(name)]), param("field"), { name: "field", onchange: () => drawTest() });
  const test = h("div.contents-only");
  const drawTest = () => {
    const { type, options } = fields[column.selectedIndex];
    const signs = (SIGNS_OF_TYPE[type] ?? ["=", "!="]).map((sign) => [sign, signText(sign, type)]);
    const values = type === "boolean" ? ["Yes", "No"] : options;
    const control = values ? choice(values.map((each) => [each, each]), null, { name: "value" }) : h("input", { name: "value", required: true, autocomplete: "off" });
    const value = field("Value", control);
    const onchange = ({ target }) => (value.hidden = control.disabled = target.value in WITHOUT_VALUE);
    const others = Object.entries(WITHOUT_VALUE).map(([key, [, words]]) => [key, words]);
    refill(test, field("Condition", choice([...signs, ...others], null, { name: "sign", onchange })), value);
  };
  drawTest();
  const action = async ({ field: name, sign, value = "" }) => {
    const condition = `${name}${WITHOUT_VALUE[sign]?.[0] ?? sign}${value.trim()}`;
    // The server says here, where it can be mended, if the value is none of the field's.
    await request("GET", findingsPath("grid", { collection: rows.collection, where: condition, limit: 0 }));
    return condition;
  };
  const after = (condition) => go({ where: [...new Set([...conditions(), condition])].join("\n") });
  openDialog({ title: "Add a filter", body: [field("Field", column), test], verb: "Filter", action, after });
}
