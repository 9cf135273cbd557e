// Metadata as people type it: a value is text unless it reads as a number, true or false.

import { ApiError } from "./api.js";
import { h, icon, iconButton } from "./dom.js";

// A longer run of digits is an id, and a number would lose its last ones.
const NOT_TEXT = /^(-?(0|[1-9]\d{0,14})(\.\d+)?|true|false)$/;
const ORDERS = { "<": "lt", "<=": "lte", ">": "gt", ">=": "gte" };

const valueOf = (typed) => (NOT_TEXT.test(typed) ? JSON.parse(typed) : typed.replace(/^"(.*)"$/, "$1"));

/** In quotes where it would otherwise be read back as something else. */
const asTyped = (value) => (typeof value === "string" && valueOf(value.trim()) !== value ? `"${value}"` : String(value));

/** The tools' `metadata` argument, from conditions such as `year>=2024`, with semicolons or line breaks between. */
export function metadataFilter(text) {
  const conditions = new Map();
  for (const part of text?.match(/(?:"[^"\n]*"|[^;\n])+/g) ?? []) {
    if (!part.trim()) continue;
    const [, name, sign, typed] = part.match(/^\s*(.+?)\s*([<>]=?|=)\s*(.*?)\s*$/) ?? [];
    if (!name) throw new ApiError("invalid_argument", `Write the metadata filter “${part.trim()}” as name=value.`);
    const condition = conditions.get(name) ?? {};
    if (sign === "=") condition.in = [...(condition.in ?? []), valueOf(typed)];
    else condition[ORDERS[sign]] = valueOf(typed);
    conditions.set(name, condition);
  }
  return Object.fromEntries(conditions);
}

/** Rows of names and values. `changes()` has only what was edited, so what an agent set meanwhile stays. */
export function metadataEditor(stored) {
  const rows = new Set();
  const list = h("ul.pairs");
  const adder = h("button.quiet.adder", { type: "button", onclick: () => addRow("", "").key.focus() }, icon("plus"), "Add metadata");

  function addRow(name, value) {
    const input = (label, text) => h("input", { name: label, value: text, "aria-label": `Metadata ${label}`, placeholder: label, autocomplete: "off", dir: "auto" });
    const row = { key: input("name", name), value: input("value", asTyped(value)) };
    const remove = () => {
      rows.delete(row);
      item.remove();
      adder.focus();
    };
    const item = h("li.row", null, row.key, row.value, iconButton("close", `Remove ${name || "this line"}`, remove));
    // An input drops line breaks, so what it shows is what an edit is told by.
    rows.add(Object.assign(row, { name, stored: value, shownKey: row.key.value, shownValue: row.value.value }));
    list.append(item);
    return row;
  }

  function changes() {
    const wanted = new Map();
    for (const row of rows) {
      const name = row.key.value === row.shownKey ? row.name : row.key.value.trim();
      if (!name && !row.value.value.trim()) continue;
      if (!name) throw new Error(`The value “${row.value.value}” needs a name.`);
      if (wanted.has(name)) throw new Error(`The name “${name}” is given twice.`);
      wanted.set(name, row.value.value === row.shownValue ? row.stored : valueOf(row.value.value.trim()));
    }
    const removed = Object.keys(stored).filter((name) => !wanted.has(name)).map((name) => [name, null]);
    return Object.fromEntries([...removed, ...[...wanted].filter(([name, value]) => stored[name] !== value)]);
  }

  for (const [name, value] of Object.entries(stored)) addRow(name, value);
  const legend = h("legend", null, "Metadata ", h("small", null, "Quote a value that only looks like a number"));
  return { element: h("fieldset", null, legend, list, adder), changes };
}
