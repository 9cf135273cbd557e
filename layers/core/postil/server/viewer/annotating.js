// The dialogs that write, correct and remove an annotation.

import { about, ApiError, tool } from "./api.js";
import { openDialog } from "./dialog.js";
import { choice, h, toast } from "./dom.js";
import { Draft, textPart } from "./drafts.js";
import { catchUp } from "./library.js";
import { relationsPart } from "./relations.js";
import { dotted, rowGist, spoken } from "./words.js";

const NOTHING = { categories: [], labels: [], subtypes: {}, keywords: [], tags: [], notes: "", summary: "", relations: {} };

export const labelsOf = ({ labels, categories }) => (labels.length ? labels : categories);

const terms = (text) => [...new Set(text.split(",").map((term) => term.trim().replace(/^#/, "")).filter(Boolean))];

const isBlank = (chunk) => Object.keys(NOTHING).every((name) => !Object.keys(chunk[name]).length);

const chunkAt = (id, { unit = "row", start, end }) => about(id, "chunks", { unit, start, end });

/** For the row or paragraph at `target`, or for the passage if `target.unit` says so. `after` places the focus. */
export async function editAnnotation(id, target, after) {
  const found = await chunkAt(id, target).catch((error) => toast(error.message));
  if (!found) return;
  const [chunk] = found.chunks;
  if (!chunk) return toast("Select a row or a paragraph. Headings go with what stands under them.");
  const place = { unit: target.unit ?? "row", start: chunk.start, end: chunk.end };
  const parts = {
    categories: categoriesPart(found.taxonomy),
    summary: textPart("Summary", h("textarea", { name: "summary", rows: 3 }), (each) => each.summary, "Searched"),
    notes: textPart("Notes", h("textarea", { name: "notes", rows: 2 }), (each) => each.notes, "Not searched"),
    tags: textPart("Tags", h("input", { name: "tags" }), (each) => each.tags.join(", "), "With commas between"),
    keywords: textPart("Keywords", h("input", { name: "keywords" }), (each) => each.keywords.join(", "), "With commas between"),
    relations: relationsPart(id, place.unit, chunk, found.taxonomy),
  };
  const draft = new Draft(parts, chunk);
  const changeOf = {
    categories: () => parts.categories.fields(),
    summary: () => ({ summary: parts.summary.typed() }),
    notes: () => ({ notes: parts.notes.typed() }),
    tags: () => ({ tags: terms(parts.tags.typed()) }),
    keywords: () => ({ keywords: terms(parts.keywords.typed()) }),
    relations: () => ({ relations: parts.relations.fields() }),
  };
  const save = async (names, if_version) => {
    if (!names.length) return;
    const session_id = found.session_id ?? (await startSession(id, place));
    const changes = Object.assign({}, ...names.map((name) => changeOf[name]()));
    await tool("annotate_chunk", { session_id, chunk_id: chunk.chunk_id, ...changes, if_version });
    await catchUp();
  };
  const reread = async () => (await chunkAt(id, place)).chunks[0];
  const remove = () => removeAnnotation(id, { ...chunk, ...place, session_id: found.session_id }, () => (dialog.close(), after?.()));
  const dialog = openDialog({
    title: isBlank(chunk) ? "Annotate" : "Edit the annotation",
    look: "docked",
    body: [h("blockquote.quote", { dir: "auto" }, rowGist(chunk.text)), Object.values(parts).map((part) => part.element)],
    verb: "Save",
    aside: !isBlank(chunk) && h("button.quiet.apart", { type: "button", onclick: remove }, "Remove"),
    action: () => draft.save(save, reread),
    after,
  });
}

/** An agent may have started it while the form was open, and then its taxonomy stands. */
async function startSession(document_id, place) {
  const { session_id, taxonomy } = await chunkAt(document_id, place);
  return session_id ?? (await tool("start_session", { document_id, unit: place.unit, taxonomy })).session_id;
}

function categoriesPart({ categories }) {
  const rows = Object.entries(categories).map(([name, { label, subtypes }]) => {
    const box = h("input", { type: "checkbox", name: "category", value: name });
    const options = [["", "No subtype"], ...subtypes.map((subtype) => [subtype, spoken(subtype)])];
    const subtype = choice(options, "", { name: "subtype", "aria-label": `Subtype of ${label}` });
    const showSubtypes = () => (subtype.hidden = !(box.checked && subtypes.length));
    box.onchange = showSubtypes;
    return { name, label, box, subtype, showSubtypes, element: h("div.category", null, h("label.check", null, box, label), subtype) };
  });
  // A label without its category shows as that category, or a wrong one could not be taken off.
  const isOn = ({ name, label }, stored) => {
    const isExplained = stored.categories.some((other) => categories[other]?.label === label);
    return stored.categories.includes(name) || Object.hasOwn(stored.subtypes, name) || (stored.labels.includes(label) && !isExplained);
  };
  const subtypeIn = (stored, name) => (Object.hasOwn(stored.subtypes, name) ? stored.subtypes[name] : "");
  const of = (stored) => rows.filter((row) => isOn(row, stored)).map(({ name }) => [name, subtypeIn(stored, name)]);
  const typed = () => rows.filter(({ box }) => box.checked).map(({ name, subtype }) => [name, subtype.value]);
  return {
    element: h("fieldset", null, h("legend", null, "Categories"), rows.map((row) => row.element)),
    typed,
    of,
    set(stored) {
      for (const row of rows) {
        row.box.checked = isOn(row, stored);
        row.subtype.value = subtypeIn(stored, row.name);
        row.showSubtypes();
      }
    },
    describe: (stored) => of(stored).map(([name, subtype]) => dotted(categories[name].label, spoken(subtype))).join("\n"),
    fields: () => ({
      categories: typed().map(([name]) => name),
      labels: [...new Set(typed().map(([name]) => categories[name].label))],
      subtypes: Object.fromEntries(typed().filter(([, subtype]) => subtype)),
    }),
  };
}

export function removeAnnotation(id, annotation, after) {
  const { session_id, chunk_id } = annotation;
  const inWords = (each) => dotted(labelsOf(each), each.summary, each.notes, each.tags.map((tag) => `#${tag}`));
  const shown = h("blockquote.quote", { dir: "auto" }, inWords(annotation) || rowGist(annotation.text));
  let if_version = annotation.version;
  openDialog({
    title: "Remove the annotation?",
    body: [shown, h("p", null, "Its relations go with it. The document's text stays as it is.")],
    verb: "Remove",
    isDangerous: true,
    async action() {
      try {
        await tool("annotate_chunk", { session_id, chunk_id, ...NOTHING, if_version });
      } catch (error) {
        const stored = error.code === "conflict" && (await chunkAt(id, annotation)).chunks[0];
        if (!stored || stored.version === if_version) throw error;
        if_version = stored.version;
        shown.textContent = inWords(stored) || rowGist(stored.text);
        throw new ApiError(error.code, "Someone has changed it meanwhile, to what is shown above. Remove it all the same?");
      }
      await catchUp();
    },
    after,
  });
}
