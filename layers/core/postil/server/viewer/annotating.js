// The dialogs that write, correct and remove an annotation.

import { ApiError, tool } from "./api.js";
import { categoriesPart, withCategories } from "./categories.js";
import { openDialog } from "./dialog.js";
import { h, toast } from "./dom.js";
import { Draft, textPart } from "./drafts.js";
import { catchUp } from "./library.js";
import { relationsPart } from "./relations.js";
import { Spot } from "./spot.js";
import { dotted, rowGist } from "./words.js";

const WRITTEN = ["categories", "labels", "subtypes", "keywords", "tags", "notes", "summary", "relations"];

export const labelsOf = ({ labels, categories }) => (labels.length ? labels : categories);

const terms = (text) => [...new Set(text.split(",").map((term) => term.trim().replace(/^#/, "")).filter(Boolean))];

const isBlank = (chunk) => WRITTEN.every((name) => !Object.keys(chunk[name]).length);

const inWords = (each) => dotted(labelsOf(each), each.summary, each.notes, each.tags.map((tag) => `#${tag}`));

const spotOf = (document_id, target) => new Spot({ document_id }, { isPhrase: target.chunk_id?.startsWith("range-"), ...target });

/** `target` is an annotation, or a range as a `Spot` takes it. `after` places the focus. */
export async function editAnnotation(id, target, after) {
  const spot = spotOf(id, target);
  const found = await spot.read().catch((error) => toast(error.message));
  if (!found) return;
  let [chunk] = found.chunks;
  if (!chunk) return toast("Select some words, a row or a paragraph. Headings go with what stands under them.");
  Object.assign(spot, { start: chunk.start, end: chunk.end, reading: found.reading });
  const quote = h("blockquote.quote", { dir: "auto" }, rowGist(chunk.text));
  const parts = {
    categories: categoriesPart(found.taxonomy, found.default_categories),
    summary: textPart("Summary", h("textarea", { name: "summary", rows: 3 }), (each) => each.summary, "Searched"),
    notes: textPart("Notes", h("textarea", { name: "notes", rows: 2 }), (each) => each.notes, "Not searched"),
    tags: textPart("Tags", h("input", { name: "tags" }), (each) => each.tags.join(", "), "With commas between"),
    keywords: textPart("Keywords", h("input", { name: "keywords" }), (each) => each.keywords.join(", "), "With commas between"),
    relations: relationsPart(spot, chunk, found.taxonomy),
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
    const session_id = await sessionWith(spot, parts.categories.inUse());
    const changes = Object.assign({}, ...names.map((name) => changeOf[name]()));
    await tool("annotate_chunk", { session_id, chunk_id: chunk.chunk_id, ...changes, if_version });
    await catchUp();
  };
  async function onRevised({ chunks: [successor] }) {
    await parts.relations.moveTo(successor);
    chunk = successor;
    quote.textContent = rowGist(chunk.text);
    draft.moveTo(chunk, isBlank(chunk));
  }
  async function action() {
    parts.categories.finish();
    await spot.follow(onRevised);
    await draft.save(save, async () => (await spot.read()).chunks[0]);
  }
  const remove = async () => {
    const { session_id } = await spot.read().catch(() => found);
    removeAnnotation(spot.document_id, { ...chunk, unit: spot.unit, session_id }, () => (dialog.close(), after?.()));
  };
  const dialog = openDialog({
    title: isBlank(chunk) ? "Annotate" : "Edit the annotation",
    look: "docked",
    body: [quote, chunk.previous && previousOffer(chunk.previous, parts), Object.values(parts).map((part) => part.element)],
    verb: "Save",
    aside: !isBlank(chunk) && h("button.quiet.apart", { type: "button", onclick: remove }, "Remove"),
    action,
    after: () => spot.settle(() => after?.(chunk)),
  });
}

function previousOffer(previous, parts) {
  const take = () => {
    for (const part of Object.values(parts)) part.set({ ...previous, related: [] });
    offer.remove();
    parts.summary.element.focus();
  };
  const offer = h(
    "div.theirs.previous",
    null,
    h("strong", null, "Before a revision changed these words"),
    h("q", { dir: "auto" }, rowGist(previous.text)),
    h("p", { dir: "auto" }, inWords(previous)),
    h("button", { type: "button", onclick: take }, "Use that annotation"),
  );
  return offer;
}

/** A session that has these categories. It is read anew, since an agent may have started or changed it meanwhile. */
async function sessionWith(spot, categories) {
  const found = await spot.read();
  const taxonomy = withCategories(found.taxonomy, categories);
  if (found.session_id && JSON.stringify(taxonomy) === JSON.stringify(found.taxonomy)) return found.session_id;
  return (await tool("start_session", { document_id: spot.document_id, unit: spot.unit, taxonomy })).session_id;
}

export function removeAnnotation(id, annotation, after) {
  const { session_id, chunk_id } = annotation;
  const shown = h("blockquote.quote", { dir: "auto" }, inWords(annotation) || rowGist(annotation.text));
  let if_version = annotation.version;
  openDialog({
    title: "Remove the annotation?",
    body: [shown, h("p", null, "Its relations go with it. The document's text stays as it is.")],
    verb: "Remove",
    isDangerous: true,
    async action() {
      try {
        await tool("annotate_chunk", { session_id, chunk_id, clear: true, if_version });
      } catch (error) {
        const stored = error.code === "conflict" && (await spotOf(id, annotation).read()).chunks[0];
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
