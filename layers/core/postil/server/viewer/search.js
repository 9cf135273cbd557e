// The search form.

import { go, param, place } from "./address.js";
import { $, fill, h, isTyping, onChange } from "./dom.js";
import { collectionChoices } from "./library.js";
import { FILTERS, forgetResults } from "./results.js";

const form = $("search");

export function startSearch() {
  form.onsubmit = (event) => {
    event.preventDefault();
    const values = Object.fromEntries(["q", "collection", ...FILTERS].map((name) => [name, new FormData(form).get(name)?.trim()]));
    showFilters(false);
    forgetResults();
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
    if (event.key !== "/" || isTyping(event)) return;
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

const options = (choices, chosen) => choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));

const drawCollections = onChange(([choices, chosen]) => {
  fill(form.elements.collection, options(choices, chosen));
  form.elements.q.placeholder = chosen ? `Search ${chosen}` : "Search the library";
});
const drawScopes = onChange(([chosen, id, section]) => {
  const scopes = new Map([["", "Every document"]]);
  if (chosen) scopes.set(chosen, chosen === "library" ? "Every collection" : `The chosen ${chosen.split(":")[0]}`);
  if (id) scopes.set(`document:${id}`, "This document");
  if (section) scopes.set(`section:${section}`, "This section");
  fill(form.elements.in, options([...scopes], chosen));
});

export function drawSearch() {
  drawCollections([collectionChoices(), param("collection")]);
  drawScopes(["in", "document", "section"].map(param));
  drawQuery(param("q"));
  drawFields(FILTERS.map(param));
}
