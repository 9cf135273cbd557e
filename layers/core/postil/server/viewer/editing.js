// The dialogs that change a document's index.

import { go, list, param, place } from "./address.js";
import { ApiError, documentPath, request } from "./api.js";
import { field, openDialog } from "./dialog.js";
import { choice, h, toast } from "./dom.js";
import { Draft, textPart } from "./drafts.js";
import { indexes } from "./library.js";
import { ancestors } from "./outline.js";
import { revisedPlace } from "./spot.js";
import { capital, count, pageNoun } from "./words.js";

const HOLDER = "holder";
const GONE = "Someone has deleted this section, or written the index anew. Copy what you typed before you close this.";

const nodesOf = (doc) => indexes.get(doc.document_id)?.value ?? [];
const nodeIn = (nodes, id) => nodes.find(({ entry }) => entry.section_id === id);
const isWithin = (node, root) => node === root || ancestors(node).includes(root);

async function write(doc, method, id, body) {
  const path = documentPath(doc.document_id, id ? `index/${encodeURIComponent(id)}` : "index");
  // Also after a refusal, which may be for what someone else has changed.
  return request(method, path, body).finally(() => indexes.reload(doc.document_id));
}

function parentChoices(doc, own) {
  const parents = nodesOf(doc).filter((node) => !own || !isWithin(node, own));
  return [["", "The top level"], ...parents.map(({ entry, depth }) => [entry.section_id, "\u2003".repeat(depth - 1) + entry.title])];
}

function anchorFields(doc, words, { help, isRequired }) {
  const anchor = h("input", { name: "exact_string", value: words, required: isRequired });
  const page = h("input", { name: "page", type: "number", min: 1, max: doc.page_count });
  anchor.oninput = () => (page.disabled = !anchor.value);
  anchor.oninput();
  const noun = pageNoun(doc.format);
  return [field("Starts at", anchor, help), doc.page_count && field(capital(noun), page, `Only if the words recur on another ${noun}`)];
}

const summaryBox = () => h("textarea", { name: "long_description", rows: 5 });

/** If the document was revised while a form was open: its `current` version, and that one's entry for an old one's id. */
async function revision(doc, nodes, start) {
  const current = await revisedPlace(doc, { start });
  if (!current) return null;
  const { value: successors, error } = await indexes.reload(current.document_id);
  if (error) throw error;
  async function successorOf(id) {
    const { entry } = nodeIn(nodes, id);
    const { start: now } = await revisedPlace(doc, { start: entry.start, end: entry.anchor_end });
    const namesakes = successors.map((node) => node.entry).filter(({ title }) => title === entry.title);
    const [nearest] = namesakes.sort((one, other) => Math.abs(one.start - now) - Math.abs(other.start - now));
    if (!nearest) throw new ApiError("conflict", `The document was revised meanwhile, and no longer has “${entry.title}”.`);
    return nearest;
  }
  return { current, successorOf };
}

/** `near` is the offset being read, `title` what is selected there, and `words` how that begins in the document. */
export async function addEntry(doc, near, title = "", words = title) {
  if (!indexes.get(doc.document_id)?.value) await indexes.reload(doc.document_id);
  const nodes = nodesOf(doc);
  let target = doc;
  const parents = [[HOLDER, "The section that holds these words"], ...parentChoices(doc)];
  openDialog({
    title: "Add a section",
    body: [
      field("Title", h("input", { name: "title", value: title, required: true })),
      anchorFields(doc, words, { help: "Its heading or first words, as in the document", isRequired: true }),
      field("Under", choice(parents, HOLDER, { name: "parent_id" })),
      field("Summary", summaryBox(), "Markdown; it is searched"),
    ],
    verb: "Add",
    async action({ page, parent_id, ...texts }) {
      const nest = parent_id === HOLDER;
      const entry = { ...texts, page: Number(page) || null, near, nest, parent_id: (!nest && parent_id) || null };
      const revised = await revision(doc, nodes, near);
      if (revised) {
        target = revised.current;
        entry.near = target.start;
        entry.parent_id &&= (await revised.successorOf(entry.parent_id)).section_id;
      }
      return write(target, "POST", null, entry);
    },
    after(entry) {
      go(place(target.document_id, { ...entry, end: entry.anchor_end, section: entry.section_id, reading: target.reading ?? "" }), { jump: true });
      const parent = nodeIn(nodesOf(target), entry.parent_id);
      toast(parent ? `Added under “${parent.entry.title}”` : "Added at the top level");
    },
  });
}

/** `focusRow` is given the key of the row that should have the focus afterwards. */
export function editEntry(doc, id, focusRow) {
  const nodes = nodesOf(doc);
  const node = nodeIn(nodes, id);
  const parts = {
    title: textPart("Title", h("input", { name: "title", required: true }), (entry) => entry.title),
    parent_id: {
      ...textPart("Under", choice(parentChoices(doc, node), null, { name: "parent_id" }), (entry) => entry.parent_id),
      describe: (entry) => nodeIn(nodesOf(doc), entry.parent_id)?.entry.title ?? "The top level",
    },
    long_description: textPart("Summary", summaryBox(), (entry) => entry.long_description, "Markdown; it is searched"),
  };
  const draft = new Draft(parts, node.entry);
  const anchor = anchorFields(doc, "", { help: "Leave empty to keep its place", isRequired: false });
  /** Where the entry is now, which is elsewhere once the document has been revised. */
  let own = { doc, id };
  const reread = async () => {
    const entry = nodeIn((await indexes.reload(own.doc.document_id)).value ?? [], own.id)?.entry;
    return entry && own.doc !== doc ? asInForm(entry) : entry;
  };
  // The form's choice of parents is still that of the old index.
  const asInForm = (entry) => ({ ...entry, parent_id: node.entry.parent_id });
  const remove = () => deleteEntry(doc, id, (key) => (dialog.close(), focusRow(key)));
  const dialog = openDialog({
    title: "Edit the section",
    body: [parts.title.element, anchor, parts.parent_id.element, parts.long_description.element],
    verb: "Save",
    aside: h("button.quiet.apart", { type: "button", onclick: remove }, "Delete"),
    async action({ exact_string, page }) {
      const revised = await revision(doc, nodes, node.entry.start);
      if (revised) {
        const successor = await revised.successorOf(id);
        if (successor.section_id !== own.id) draft.moveTo(asInForm(successor));
        own = { doc: revised.current, id: successor.section_id };
      }
      const save = async (names, if_version) => {
        const changes = Object.fromEntries(names.map((name) => [name, parts[name].typed()]));
        if (exact_string) Object.assign(changes, { exact_string, page: Number(page) || null });
        if (revised && changes.parent_id) changes.parent_id = (await revised.successorOf(changes.parent_id)).section_id;
        if (Object.keys(changes).length) await write(own.doc, "PATCH", own.id, { ...changes, if_version });
      };
      return draft.save(save, reread).catch((error) => {
        throw error.code === "not_found" ? new ApiError(error.code, GONE) : error;
      });
    },
    after() {
      if (own.doc !== doc) return toast("Saved to the document's new version");
      const moved = nodeIn(nodesOf(doc), id);
      if (moved && moved.entry.parent_id !== node.entry.parent_id) unfoldTo(moved);
      focusRow(id);
    },
  });
}

function unfoldTo(node) {
  const [open, closed] = [list("open"), list("closed")];
  for (const { entry } of ancestors(node)) {
    open.add(entry.section_id);
    closed.delete(entry.section_id);
  }
  go({ open, closed }, { replace: true });
}

/** The entry and its descendants, or nothing if it is gone. */
function familyOf(nodes, id) {
  const root = nodeIn(nodes, id);
  return nodes.filter((node) => isWithin(node, root)).map((node) => node.entry);
}

const versionsIn = (entries) => entries.map(({ section_id, version }) => `${section_id} ${version}`).join();

function whatLeaves([root, ...below]) {
  const others = below.length ? ` and ${count(below.length, "section")} under it` : "";
  return `“${root.title}”${others} will leave the index. The document's text stays as it is.`;
}

export function deleteEntry(doc, id, focusRow) {
  const nodes = nodesOf(doc);
  const node = nodeIn(nodes, id);
  let family = familyOf(nodes, id);
  const warning = h("p", null, whatLeaves(family));
  const siblings = nodes.filter((other) => other.parent === node.parent);
  const neighbour = siblings[siblings.indexOf(node) + 1] ?? siblings[siblings.indexOf(node) - 1] ?? node.parent;
  openDialog({
    title: "Delete the section?",
    body: warning,
    verb: "Delete",
    isDangerous: true,
    async action() {
      const now = familyOf((await indexes.reload(doc.document_id)).value ?? [], id);
      if (now.length && versionsIn(now) !== versionsIn(family)) {
        family = now;
        warning.textContent = whatLeaves(family);
        throw new ApiError("conflict", "Someone has meanwhile changed it, or a section under it. Delete it all the same?");
      }
      await write(doc, "DELETE", id);
      if (param("section") && !nodeIn(nodesOf(doc), param("section"))) go({ section: null }, { replace: true });
    },
    after: () => focusRow(neighbour?.entry.section_id ?? doc.document_id),
  });
}
