// The dialogs that change something: index entries, and the removal of a document.

import { go, param, place } from "./address.js";
import { documentPath, request, tool } from "./api.js";
import { field, openDialog } from "./dialog.js";
import { h, toast } from "./dom.js";
import { indexes, refresh } from "./library.js";
import { ancestors } from "./outline.js";
import { searchAgain } from "./search.js";
import { capital, count, pageNoun } from "./words.js";

const nodesOf = (doc) => indexes.get(doc.document_id)?.value ?? [];
const nodeOf = (doc, id) => nodesOf(doc).find(({ entry }) => entry.section_id === id);
const isWithin = (node, root) => node === root || ancestors(node).includes(root);

async function write(doc, method, id, body) {
  const path = documentPath(doc.document_id, id ? `index/${encodeURIComponent(id)}` : "index");
  // Also after a refusal, which may be for what someone else has changed.
  return request(method, path, body).finally(() => indexes.reload(doc.document_id));
}

function entryFields(doc, { title, long_description, parent_id, exact_string, page }, own) {
  const parents = nodesOf(doc).filter((node) => !own || !isWithin(node, own));
  const options = parents.map(({ entry, depth }) => {
    const attributes = { value: entry.section_id, selected: entry.section_id === parent_id };
    return h("option", attributes, "\u2003".repeat(depth - 1) + entry.title);
  });
  const anchor = h("input", { name: "exact_string", value: exact_string, required: !own });
  const pageInput = h("input", { name: "page", type: "number", min: 1, max: doc.page_count, value: page });
  anchor.oninput = () => {
    pageInput.disabled = !anchor.value;
  };
  anchor.oninput();
  return [
    field("Title", h("input", { name: "title", value: title, required: true })),
    field("Starts at", anchor, own ? "Leave empty to keep its place" : "Its heading or first words, as in the document"),
    doc.page_count && field(capital(pageNoun(doc.format)), pageInput, "Where those words stand, if they recur"),
    field("Under", h("select", { name: "parent_id" }, h("option", { value: "" }, "The top level"), options)),
    field("Summary", h("textarea", { name: "long_description", rows: 5 }, long_description), "Markdown; it is searched"),
  ];
}

const typed = ({ page, parent_id, long_description, ...rest }) => ({
  ...rest,
  long_description: long_description.replaceAll("\r\n", "\n"),
  parent_id: parent_id || null,
  page: Number(page) || null,
});

export function addEntry(doc, page) {
  const selected = getSelection().toString().trim().slice(0, 200);
  openDialog({
    title: "Add a section",
    body: entryFields(doc, { title: selected, exact_string: selected, page: selected ? page : null }),
    verb: "Add",
    async action(values) {
      const entry = await write(doc, "POST", null, typed(values));
      go(place(doc.document_id, { ...entry, end: entry.anchor_end, section: entry.section_id }), { jump: true });
    },
  });
}

export function editEntry(doc, id) {
  const node = nodeOf(doc, id);
  const before = { ...node.entry, long_description: node.entry.long_description ?? "", exact_string: "", page: null };
  const remove = () => {
    dialog.close();
    deleteEntry(doc, id);
  };
  const dialog = openDialog({
    title: "Edit the section",
    body: entryFields(doc, before, node),
    verb: "Save",
    aside: h("button.quiet.apart", { type: "button", onclick: remove }, "Delete"),
    action(values) {
      // Only what was changed, so that another's edit of the rest stands.
      const changes = Object.entries(typed(values)).filter(([name, value]) => value !== before[name]);
      return changes.length ? write(doc, "PATCH", id, Object.fromEntries(changes)) : Promise.resolve();
    },
  });
}

export function deleteEntry(doc, id) {
  const node = nodeOf(doc, id);
  const below = nodesOf(doc).filter((other) => isWithin(other, node)).length - 1;
  const what = `“${node.entry.title}”${below ? ` and ${count(below, "section")} under it` : ""}`;
  openDialog({
    title: "Delete the section?",
    body: h("p", null, `${what} will leave the index. The document's text stays as it is.`),
    verb: "Delete",
    isDangerous: true,
    async action() {
      await write(doc, "DELETE", id);
      if (param("section") && !nodeOf(doc, param("section"))) go({ section: null }, { replace: true });
    },
  });
}

export function removeDocument(doc) {
  openDialog({
    title: "Remove the document?",
    body: h("p", null, `“${doc.filename}” will be removed for good, with its index and annotations.`),
    verb: "Remove",
    isDangerous: true,
    async action() {
      await tool("knowledge-remove", { document_id: doc.document_id, confirm: true });
      go({ ...place(), in: null }, { replace: true });
      searchAgain();
      await refresh();
      toast(`Removed ${doc.filename}`);
    },
  });
}
