// The table of annotations across documents, with its filters and its CSV.

import { go, linkTo, param, place } from "./address.js";
import { editAnnotation } from "./annotating.js";
import { aboutLibrary, tool } from "./api.js";
import { Cache } from "./cache.js";
import { field, focusMain } from "./dialog.js";
import { $, choice, download, empty, failure, h, icon, iconButton, keyed, loading, toast } from "./dom.js";
import { onCatchUp, user } from "./library.js";
import { noteChips } from "./notes.js";
import { libraryHeader } from "./shelf.js";
import { count, dotted, rowGist, shortened, spoken } from "./words.js";

// By the tool's argument, its name in the URL. The search has the plain names for filters of its own.
const FILTERS = { category: "of", subtype: "of-subtype", tag: "tagged", path: "file" };

const query = () => {
  const filters = Object.fromEntries(Object.entries(FILTERS).map(([name, inUrl]) => [name, param(inUrl)]));
  // A word is any part of a name. With a star or a slash, it is a pattern as it stands.
  if (filters.path && !/[*/]/.test(filters.path)) filters.path = `*${filters.path.replace(/[\\[\]?]/g, "\\$&")}*`;
  return JSON.stringify({ collection: param("collection") ?? "*", ...filters });
};

/** By query, how many rows the user has asked to see. */
const asked = new Map();
const terms = new Cache(async () => (await aboutLibrary("terms")).categories);
const lists = new Cache((key) => listed(key, { annotations: [] }));

async function listed(key, list) {
  do {
    const page = await tool("list_annotations", { ...JSON.parse(key), cursor: list.cursor });
    list = { annotations: [...list.annotations, ...page.annotations], total: page.total, cursor: page.next_cursor };
  } while (list.cursor && list.annotations.length < (asked.get(key) ?? 0));
  return list;
}

onCatchUp(() => {
  const isShown = param("show") === "annotations";
  return Promise.all(isShown ? [lists.renew(query()), terms.renew(undefined)] : [lists.renew(), terms.renew()]);
});

export const annotationsState = () => ({ ...lists.need(query()), query: query(), categories: terms.need().value ?? {} });

export function annotationsPage({ value, error, categories }) {
  const isFiltered = Object.values(FILTERS).some(param);
  let body;
  if (value?.total) body = table(value);
  else if (value && isFiltered) body = empty("search", "No annotation matches", h("p", null, "Try fewer filters."));
  else if (value) body = empty("summary", "Nothing is annotated yet", h("p", null, "What agents and people write on rows and paragraphs is listed here."));
  else if (error) body = failure("The annotations did not load", error, lists.retry(query()));
  else body = loading("Loading the annotations…");
  return h("div.page.broad", null, libraryHeader(value ? count(value.total, "annotation") : "\u00a0"), filters(categories, value?.total), body);
}

function filters(categories, total) {
  const control = (name, others) => ({ "data-key": name, onchange: ({ target }) => go({ [name]: target.value.trim(), ...others }) });
  const { category, subtype, tag, path } = FILTERS;
  const known = new Map(Object.entries(categories));
  const chosen = known.get(param(category));
  const subtypes = new Set((chosen ? [chosen] : [...known.values()]).flatMap((each) => each.subtypes));
  if (param(subtype)) subtypes.add(param(subtype));
  if (param(category) && !chosen) known.set(param(category), { label: param(category) });
  const any = ["", "Any"];
  return h(
    "div.table-filters",
    null,
    field("Category", choice([any, ...[...known].map(([name, { label }]) => [name, label])], param(category), control(category, { [subtype]: null }))),
    field("Subtype", choice([any, ...[...subtypes].map((name) => [name, spoken(name)])], param(subtype), control(subtype))),
    field("Tag", h("input", { value: param(tag), autocomplete: "off", ...control(tag) })),
    field("File name", h("input", { value: param(path), autocomplete: "off", ...control(path) })),
    h("button", { onmousedown: keepFocus, onclick: downloadCsv, disabled: total === 0, "data-key": "csv" }, icon("download"), "Download CSV"),
  );
}

/** Leaving a filter's field draws the page anew. If that came between the press and the release, there would be no click. */
const keepFocus = (event) => event.preventDefault();

/** The link is asked for now, since one lasts only an hour. */
async function downloadCsv({ currentTarget }) {
  // This applies a filter that is still being typed.
  currentTarget.focus();
  try {
    download((await tool("list_annotations", JSON.parse(query()))).download_url);
  } catch (error) {
    toast(error.message);
  }
}

function table({ annotations, total, cursor }) {
  const showMore = () => {
    asked.set(query(), annotations.length + 1);
    lists.reload(query(), listed);
  };
  const heads = [h("th", null, "Passage"), h("th", null, "Labels"), h("th", null, "Summary and notes"), user.canWrite && h("th", null, h("span.unseen", null, "Edit"))];
  return [
    h("table.annotations", null, h("thead", null, h("tr", null, heads)), h("tbody", null, annotations.map(row))),
    cursor && h("button.show-more", { onclick: showMore, "data-key": "more" }, `Show more (${annotations.length.toLocaleString("en")} of ${total.toLocaleString("en")})`),
  ];
}

function row(annotation, at) {
  const { document_id: id, session_id, chunk_id, filename, page, section, summary, notes, keywords, relations } = annotation;
  const key = session_id ? `${session_id} ${chunk_id}` : `${id} ${at}`;
  const text = shortened(rowGist(annotation.text), 240);
  const related = Object.values(relations).flat().length;
  const edit = () => {
    const unit = session_id.endsWith("-row") ? "row" : "passage";
    editAnnotation(id, { ...annotation, unit }, () => (keyed($("main"), `edit ${key}`) ? keyed($("main"), `edit ${key}`).focus() : focusMain()));
  };
  return h(
    "tr",
    null,
    h(
      "td",
      { dir: "auto" },
      id ? h("a", { ...linkTo(place(id, { ...annotation, section: null })), "data-key": key }, text) : text,
      h("small", null, dotted(filename ?? "Chunks that an agent cut", page && `p. ${page}`, section.at(-1))),
    ),
    h("td", null, noteChips(annotation)),
    h(
      "td",
      { dir: "auto" },
      summary && h("p", null, shortened(summary, 400)),
      notes && h("p.faint", null, shortened(notes, 400)),
      h("small", null, dotted(keywords.length > 0 && `Keywords: ${keywords.join(", ")}`, related > 0 && count(related, "relation"))),
    ),
    user.canWrite && h("td", null, id && session_id && iconButton("pencil", `Edit the annotation of ${shortened(text, 40)}`, edit, { class: "square", "data-key": `edit ${key}` })),
  );
}
