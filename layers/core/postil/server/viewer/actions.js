// The buttons at the end of a document's bar. In a narrow window most of them fold into a menu.

import { go } from "./address.js";
import { checkLink, documentPath } from "./api.js";
import { openDialog } from "./dialog.js";
import { download, h, icon, iconButton, toast } from "./dom.js";
import { documents, isEditable, user } from "./library.js";
import { editDocument, removeDocument } from "./organising.js";
import { day, dotted, facts } from "./words.js";

/** `reading` has `find()`, `addSection()` and the `findingsButton`, if the document's text is shown. */
export function documentActions(doc, reading) {
  const latest = () => documents.get(doc.document_id)?.value ?? doc;
  const action = (name, label, onclick) =>
    h("button.quiet.square", { "aria-label": label, title: label, onclick }, icon(name), h("span", null, label));
  const extras = h(
    "div.row.extras",
    { onclick: () => unfold(false) },
    reading && isEditable(doc) && action("entry", "Add a section", reading.addSection),
    reading && action("history", "Versions", () => go({ show: "versions" }, { jump: true })),
    doc.format && action("download", "Download the original", () => downloadOriginal(doc)),
    action("info", "Details", () => showDetails(latest())),
    user.canWrite && doc.status !== "superseded" && action("pencil", "Rename, move or tag", () => editDocument(latest())),
    user.canWrite && action("trash", "Remove the document", () => removeDocument(doc)),
  );
  const unfold = (wanted) => (more.ariaExpanded = wanted);
  const more = iconButton("more", "More actions", () => unfold(more.ariaExpanded !== "true"), { class: "square more", "aria-expanded": false });
  const onfocusout = ({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget) || unfold(false);
  const onkeydown = ({ key }) => key === "Escape" && more.ariaExpanded === "true" && (unfold(false), more.focus());
  const find = reading && iconButton("search", "Find in the document", reading.find, { class: "square", "aria-keyshortcuts": "Control+F" });
  return h("div.row.reader-actions", { onfocusout, onkeydown }, find, reading?.findingsButton, more, extras);
}

async function downloadOriginal(doc) {
  const path = documentPath(doc.document_id, "original");
  try {
    await checkLink(path);
    download(`api/${path}`);
  } catch (error) {
    toast(error.message);
  }
}

function showDetails(doc) {
  const known = [
    ["Id", doc.document_id],
    ["Collection", doc.collection],
    ["Version", dotted(String(doc.version), doc.status === "superseded" && "superseded")],
    ["Added", day(doc.date_added)],
    ["File", facts(doc)],
    ["Passages", String(doc.chunk_count)],
    ...doc.sources.map((source) => ["Source", source]),
    ...Object.entries(doc.metadata),
  ];
  const body = h("dl.facts", null, known.map(([term, value]) => [h("dt", null, term), h("dd", null, String(value))]));
  openDialog({ title: doc.filename, body });
}
