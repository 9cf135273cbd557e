// The dialogs that rename, move, tag and remove documents.

import { go, param, place } from "./address.js";
import { tool } from "./api.js";
import { field, focusMain, openDialog } from "./dialog.js";
import { fill, h, toast } from "./dom.js";
import { catchUp, overview } from "./library.js";
import { metadataEditor } from "./metadata.js";
import { count } from "./words.js";

const NAMES_SHOWN = 8;

/** It offers the collections that exist, and takes a new name too. */
export function collectionField(chosen) {
  const known = Object.keys(overview.need().value?.collections ?? {});
  const name = h("input", { name: "collection", value: chosen, required: true, autocomplete: "off", pattern: "[A-Za-z0-9][\\w.\\-]{0,63}" });
  // A datalist would offer only the names that are like the one already in the field.
  const offers = h("select", { "aria-label": "Existing ones", hidden: !known.length }, h("option", { value: "" }, "Existing…"), known.map((each) => h("option", null, each)));
  const follow = () => (offers.value = known.includes(name.value) ? name.value : "");
  offers.onchange = () => (name.value = offers.value);
  name.oninput = follow;
  follow();
  return h("div.collection-field", null, field("Collection", name, "Letters, digits, dots, dashes and underscores"), offers);
}

export function editDocument(doc) {
  const metadata = metadataEditor(doc.metadata);
  openDialog({
    title: "Rename, move or tag",
    body: [field("File name", h("input", { name: "filename", value: doc.filename, required: true, dir: "auto" })), collectionField(doc.collection), metadata.element],
    verb: "Save",
    async action(typed) {
      const edited = (name) => (typed[name] === doc[name] ? null : typed[name]);
      const changes = { filename: edited("filename"), collection: edited("collection"), metadata: metadata.changes() };
      if (!changes.filename && !changes.collection && !Object.keys(changes.metadata).length) return;
      await tool("knowledge-update", { document_id: await currentId(doc), ...changes });
      if (changes.collection && param("collection")) go({ collection: changes.collection }, { replace: true });
      await catchUp();
      toast(changes.collection ? `Moved to ${changes.collection}` : "Saved");
    },
  });
}

/** The document may have been revised while the form was open. */
async function currentId({ document_id }) {
  try {
    await tool("knowledge-show", { document_id, detail: "brief" });
    return document_id;
  } catch (error) {
    if (!error.supersededBy) throw error;
    return error.supersededBy;
  }
}

const removal = ({ document_id }) => tool("knowledge-remove", { document_id, confirm: true });

export function removeDocument(doc) {
  openDialog({
    title: "Remove the document?",
    body: h("p", null, `“${doc.filename}” will be removed for good, with its ${doc.version > 1 && doc.status !== "superseded" ? "earlier versions, " : ""}index, annotations and findings.`),
    verb: "Remove",
    isDangerous: true,
    async action() {
      await removal(doc);
      go({ ...place(), in: null }, { replace: true });
      await catchUp();
      toast(`Removed ${doc.filename}`);
    },
    after: focusMain,
  });
}

/** `onDone` is told of each document that has been dealt with. */
export function moveDocuments(docs, onDone) {
  const change = ({ document_id }, { collection }) => tool("knowledge-update", { document_id, collection });
  changeEach(docs, { verb: "Move", past: "Moved", body: collectionField(""), change, onDone });
}

export function removeDocuments(docs, onDone) {
  const change = (doc) =>
    removal(doc).catch((error) => {
      // An earlier version goes with its current one, which may have been chosen too.
      const isGone = error.code === "not_found" && (!error.supersededBy || doc.status === "superseded");
      if (!isGone) throw error;
    });
  const body = h("p", null, "They will be removed for good, with their earlier versions, indexes, annotations and findings.");
  changeEach(docs, { verb: "Remove", past: "Removed", body, change, onDone, isDangerous: true });
}

/** One document's failure does not stop the others. Closing the dialog does, and sending it again takes up the rest. */
function changeEach(docs, { verb, past, body, change, onDone, isDangerous }) {
  const left = new Map(docs.map((doc) => [doc, null]));
  const names = h("ul.named");
  const progress = h("progress", { max: docs.length, value: 0, hidden: true, "aria-label": "Progress" });
  function showLeft() {
    const items = [...left].slice(0, NAMES_SHOWN).map(([doc, fault]) => h("li", { dir: "auto" }, doc.filename, fault && h("span.bad", null, ` ${fault}`)));
    fill(names, items, left.size > NAMES_SHOWN && h("li.faint", null, `and ${count(left.size - NAMES_SHOWN, "other")}`));
  }
  async function action(values) {
    progress.hidden = false;
    for (const doc of [...left.keys()]) {
      if (!dialog.open) break;
      try {
        await change(doc, values);
        left.delete(doc);
        onDone(doc);
      } catch (error) {
        left.set(doc, error.message);
        if (error.code === "unavailable") break;
      }
      progress.value = docs.length - left.size;
    }
    await catchUp();
    const done = `${past} ${count(docs.length - left.size, "document")}`;
    if (!left.size || !dialog.open) return toast(done);
    showLeft();
    throw new Error(`${done}. Those listed above are as they were.`);
  }
  showLeft();
  const dialog = openDialog({ title: `${verb} ${count(docs.length, "document")}?`, body: [names, body, progress], verb, isDangerous, action, after: focusMain });
}
