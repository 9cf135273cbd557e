// The part of the annotation form that chooses categories, and defines new ones.

import { aboutLibrary } from "./api.js";
import { field } from "./dialog.js";
import { choice, fill, h, icon, iconButton } from "./dom.js";
import { editCategory, NAME_CHARS } from "./renaming.js";
import { dotted, spoken } from "./words.js";

/** By id, the categories that were added on this visit. Every form offers them, so each is typed only once. */
const added = new Map();

const idOf = (words) => words.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("_") ?? words;
const united = (...lists) => [...new Set(lists.flat())];

/** The taxonomy, with these `[id, category]` pairs too. A category that it has keeps its label. */
export function withCategories(taxonomy, more) {
  const categories = new Map(Object.entries(taxonomy.categories));
  for (const [id, { label, subtypes }] of more) {
    const known = categories.get(id) ?? { label, subtypes: [] };
    categories.set(id, { label: known.label, subtypes: united(known.subtypes, subtypes) });
  }
  return { ...taxonomy, categories: Object.fromEntries(categories) };
}

/** Without `edit`, it cannot be renamed or removed. */
function categoryRow(name, { label, subtypes }, edit) {
  const box = h("input", { type: "checkbox", name: "category", value: name });
  const options = [["", "No subtype"], ...subtypes.map((subtype) => [subtype, spoken(subtype)])];
  const subtype = choice(options, "", { name: "subtype", "aria-label": `Subtype of ${label}` });
  const showSubtypes = () => (subtype.hidden = !(box.checked && subtypes.length));
  box.onchange = showSubtypes;
  const editor = edit && iconButton("pencil", `Rename or remove ${label}`, edit);
  const element = h("div.category", null, h("label.check", null, box, label), subtype, editor);
  return { name, label, subtypes, box, subtype, showSubtypes, element };
}

/** A part for a `Draft`. `defaults` are the ids of the categories that every session has. */
export function categoriesPart(taxonomy, defaults) {
  const newRow = (name, category) => categoryRow(name, category, !defaults.includes(name) && (() => edit(name)));
  const offered = Object.entries(withCategories(taxonomy, added).categories);
  const rows = new Map(offered.map(([name, category]) => [name, newRow(name, category)]));
  const list = h("div");
  const draw = () => fill(list, [...rows.values()].map((row) => row.element));
  draw();

  function put(name, category, isTicked) {
    const row = newRow(name, category);
    row.box.checked = isTicked;
    row.subtype.value = rows.get(name)?.subtype.value ?? "";
    row.showSubtypes();
    rows.set(name, row);
    draw();
    row.box.focus();
  }

  const definer = categoryDefiner(rows, (name, { label, subtypes }) => {
    const old = rows.get(name);
    added.set(name, { label: old?.label ?? label, subtypes: united(old?.subtypes ?? [], subtypes) });
    put(name, added.get(name), true);
  });

  function edit(name) {
    const { subtypes, box } = rows.get(name);
    editCategory(rows.get(name), (label) => {
      if (label === null) return drop(name);
      if (added.has(name)) added.set(name, { label, subtypes });
      put(name, { label, subtypes }, box.checked);
    });
  }

  function drop(name) {
    added.delete(name);
    rows.delete(name);
    draw();
    definer.focus();
  }

  // A label without its category shows as that category, or a wrong one could not be taken off.
  const isOn = ({ name, label }, stored) => {
    const isExplained = stored.categories.some((other) => rows.get(other)?.label === label);
    return stored.categories.includes(name) || Object.hasOwn(stored.subtypes, name) || (stored.labels.includes(label) && !isExplained);
  };
  const subtypeIn = (stored, name) => (Object.hasOwn(stored.subtypes, name) ? stored.subtypes[name] : "");
  const of = (stored) => [...rows.values()].filter((row) => isOn(row, stored)).map(({ name }) => [name, subtypeIn(stored, name)]);
  const ticked = () => [...rows.values()].filter(({ box }) => box.checked);
  const typed = () => ticked().map(({ name, subtype }) => [name, subtype.value]);
  return {
    element: h("fieldset", null, h("legend", null, "Categories"), list, definer.element),
    typed,
    of,
    set(stored) {
      for (const row of rows.values()) {
        row.box.checked = isOn(row, stored);
        row.subtype.value = subtypeIn(stored, row.name);
        row.showSubtypes();
      }
    },
    describe: (stored) => of(stored).map(([name, subtype]) => dotted(rows.get(name).label, spoken(subtype))).join("\n"),
    fields: () => ({
      categories: ticked().map(({ name }) => name),
      labels: united(ticked().map(({ label }) => label)),
      subtypes: Object.fromEntries(typed().filter(([, subtype]) => subtype)),
    }),
    /** `[id, category]` for each that the session's taxonomy has to have. */
    inUse: () => ticked().map((row) => [row.name, row]),
    /** Adds a category that was typed and not yet added. */
    finish: definer.add,
  };
}

/** A name that is in use, here or in another document, means that category, so that filters find both. */
function categoryDefiner(rows, define) {
  let elsewhere = [];
  const names = h("datalist", { id: "known-categories" });
  const label = h("input", { name: "new-category", maxlength: NAME_CHARS, autocomplete: "off", list: names.id });
  const subtypes = h("input", { name: "new-subtypes", autocomplete: "off" });

  async function begin() {
    show(true);
    label.focus();
    // Without the library's terms, a category can still be defined.
    elsewhere = Object.entries((await aboutLibrary("terms").catch(() => null))?.categories ?? {});
    fill(names, united(elsewhere.map(([, each]) => each.label)).map((value) => h("option", { value })));
  }
  function add() {
    const words = label.value.trim();
    if (!words) return;
    const isNamed = ([, each]) => each.label.toLowerCase() === words.toLowerCase();
    const known = [...rows, ...elsewhere];
    const [id, category] = known.find(isNamed) ?? [freeId(words, new Map(known)), { label: words, subtypes: [] }];
    const more = subtypes.value.split(",").map((each) => each.trim()).filter(Boolean).map(idOf);
    label.value = subtypes.value = "";
    show(false);
    define(id, { label: category.label, subtypes: united(category.subtypes, more) });
  }
  function show(wanted) {
    form.hidden = !wanted;
    opener.hidden = wanted;
  }
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    add();
  };
  const fields = [field("Name of the category", label), field("Its subtypes", subtypes, "If any; with commas between")];
  const form = h("div.new-category", { hidden: true, onkeydown }, fields, names, h("button", { type: "button", onclick: add }, "Add the category"));
  const opener = h("button.quiet.adder", { type: "button", onclick: begin }, icon("plus"), "New category");
  return { element: [opener, form], add, focus: () => (form.hidden ? opener : label).focus() };
}

function freeId(words, taken) {
  let id = idOf(words);
  for (let number = 2; taken.has(id); number++) id = `${idOf(words)}_${number}`;
  return id;
}
