// The dialogs that define, change and remove a collection's fields.

import { tool } from "./api.js";
import { field, openDialog } from "./dialog.js";
import { choice, fill, h, icon, iconButton } from "./dom.js";
import { fieldLabel } from "./gridcells.js";
import { count, dotted } from "./words.js";

const TYPES = { text: "Text", number: "Number", date: "Date", boolean: "Yes or no", choice: "One of several options" };

/** People type “Buyer's cap (USD)”, and a field's name is an SQL identifier. Letters of other scripts stay, and are refused. */
function nameOf(typed) {
  if (/^\w+$/.test(typed)) return typed;
  const plain = typed.toLowerCase().normalize("NFD").replace(/[\p{M}'’]/gu, "").replaceAll("ß", "ss");
  return plain.match(/[\p{L}\p{N}]+/gu)?.join("_") ?? typed;
}

/** `changed(name)` resolves once the grid shows the change. It gets the name of a field that was removed. */
export function showFields(rows, changed) {
  const list = h("ul.field-list");
  const add = h("button", { type: "button", onclick: () => editField(rows, null, redraw) }, icon("plus"), "Add a field");
  const item = (definition) => {
    const { name, type, unit, many, description } = definition;
    const names = h("div.names", null, h("span.clip", null, fieldLabel(name)), h("small.clip", null, dotted(TYPES[type], unit, many && "a list", description)));
    const edit = iconButton("pencil", `Change ${fieldLabel(name)}`, () => editField(rows, definition, redraw));
    return h("li.row", null, names, edit, iconButton("trash", `Remove ${fieldLabel(name)}`, () => removeField(rows, name, redraw)));
  };
  const draw = () => fill(list, rows.view?.fields.map(item));
  const redraw = async (removed) => {
    await changed(removed);
    draw();
    add.focus();
  };
  draw();
  openDialog({ title: `Fields of ${rows.collection}`, body: [list, h("div", null, add)] });
}

/** Without `old`, it adds one. */
export function editField(rows, old, after) {
  const type = choice(Object.entries(TYPES), old?.type ?? "text", { name: "type", onchange: () => showParts() });
  const options = field("Options", h("textarea", { name: "options", rows: 4 }, old?.options?.join("\n")), "one a line");
  const unit = field("Unit", h("input", { name: "unit", value: old?.unit, autocomplete: "off" }), "such as USD or days");
  const showParts = () => {
    options.hidden = type.value !== "choice";
    unit.hidden = type.value !== "number";
  };
  showParts();
  const save = (values) => {
    const name = old?.name ?? nameOf(values.name.trim());
    // The tool would take a name that exists as a change to that field.
    if (!old && rows.view.fields.some((each) => each.name.toLowerCase() === name.toLowerCase())) throw new Error("There is a field of that name already.");
    const definition = { name, type: values.type, description: values.description.trim(), many: "many" in values };
    if (!options.hidden) definition.options = values.options.split("\n").filter((line) => line.trim());
    if (!unit.hidden) definition.unit = values.unit;
    return tool("define_fields", { collection: rows.collection, fields: [definition] });
  };
  openDialog({
    title: old ? `Change ${fieldLabel(old.name)}` : "Add a field",
    body: [
      !old && field("Name", h("input", { name: "name", required: true, autocomplete: "off", placeholder: "Governing law" })),
      field("What to look for", h("textarea", { name: "description", rows: 3 }, old?.description), "Agents go by this."),
      field("Type", type),
      options,
      unit,
      h("label.check", null, h("input", { name: "many", type: "checkbox", checked: old?.many }), "A document may have several"),
    ],
    verb: old ? "Save" : "Add",
    action: save,
    after: () => after(),
  });
}

async function removeField(rows, name, after) {
  await rows.catchUp().catch(() => {});
  const { pending = 0, ...recorded } = rows.view?.field_counts[name] ?? {};
  const total = Object.values(recorded).reduce((sum, number) => sum + number, 0);
  const loss = `This removes ${count(total, "finding")} for good, with ${count(recorded.approved ?? 0, "approval")}.`;
  openDialog({
    title: `Remove ${fieldLabel(name)}?`,
    body: h("p", null, total ? loss : "Nothing is recorded for it."),
    verb: "Remove",
    isDangerous: true,
    action: () => tool("define_fields", { collection: rows.collection, remove: [name], confirm: true }),
    after: () => after(name),
  });
}
