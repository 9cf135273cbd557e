// Adding files: the picker, dropping, and the panel that follows each one until it is ready.

import { linkTo, param, place } from "./address.js";
import { ApiError, send, tool } from "./api.js";
import { field, openDialog } from "./dialog.js";
import { $, empty, fill, h, icon, iconButton, onChange } from "./dom.js";
import { refresh } from "./library.js";
import { count, fractionDone, isPending, stage } from "./words.js";

const SENT_AT_ONCE = 3;
const POLL_MS = 700;
const POLL_FAILURES = 5;
// Of a file's progress bar.
const SENDING_SHARE = 0.3;

const waiting = [];
const items = h("ul", { tabindex: 0, "aria-label": "Files" });
const title = h("h2", { role: "status" });
let [sending, unfinished] = [0, 0];

export function startUploads() {
  const dismiss = () => {
    for (const item of items.querySelectorAll("[data-ended]")) item.remove();
    $("uploads").hidden = true;
  };
  fill($("uploads"), h("header.row", null, title, iconButton("close", "Hide uploads", dismiss)), items);
  $("add").hidden = false;
  $("add").onclick = chooseFiles;
  const hasFiles = (event) => event.dataTransfer.types.includes("Files") && !$("app").hidden;
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    if ($("drop").hidden) fill($("drop"), empty("upload", `Drop to add to ${target()}`));
    $("drop").hidden = Boolean(document.querySelector("dialog"));
  });
  addEventListener("dragleave", (event) => ($("drop").hidden ||= !event.relatedTarget));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    $("drop").hidden = true;
    const picker = document.querySelector("dialog [type=file]");
    if (picker) picker.files = event.dataTransfer.files;
    else add([...event.dataTransfer.files], { collection: target() });
  });
  addEventListener("beforeunload", (event) => sending && event.preventDefault());
}

const target = () => param("collection") ?? "default";

export function chooseFiles() {
  const picker = h("input", { type: "file", multiple: true, required: true, "aria-label": "Files" });
  const name = h("input", { name: "collection", value: target(), required: true, pattern: "[A-Za-z0-9][\\w.\\-]{0,63}" });
  openDialog({
    title: "Add documents",
    body: [
      h("div.picker", null, picker, h("small", null, "PDF, Word, PowerPoint, Excel, CSV, HTML, Markdown, text, images")),
      field("Collection", name, "Letters, digits, dots, dashes and underscores"),
      h("label.check", null, h("input", { type: "checkbox", name: "ocr" }), "Read every page by OCR"),
    ],
    verb: "Add",
    action: async ({ collection, ocr }) => add([...picker.files], { collection, force_ocr: Boolean(ocr) }),
  });
}

function add(files, options) {
  $("uploads").hidden = false;
  for (const file of files) queue({ file, options, element: items.appendChild(h("li")) });
}

function queue(upload) {
  const [bar, state] = [h("progress", { "aria-label": `Adding ${upload.file.name}` }), h("p.faint")];
  const words = onChange((text) => (state.textContent = text));
  upload.report = (text, share) => {
    words(text);
    bar.value = share;
  };
  delete upload.element.dataset.ended;
  fill(upload.element, h("span.spinner"), h("span.clip", null, upload.file.name), bar, state);
  upload.report("Waiting", 0);
  waiting.push(upload);
  tally(1);
  sendNext();
}

function tally(change) {
  unfinished += change;
  const failed = items.querySelectorAll("[data-ended=failed]").length;
  title.textContent = unfinished ? `Adding ${count(unfinished, "file")}` : failed ? `${count(failed, "file")} failed` : "Done";
}

async function sendNext() {
  if (sending >= SENT_AT_ONCE || !waiting.length) return;
  const upload = waiting.shift();
  sending += 1;
  const sent = sendFile(upload).finally(() => {
    sending -= 1;
    sendNext();
  });
  try {
    showAdded(upload, await follow(upload, await sent));
  } catch (error) {
    showFailed(upload, error);
  }
  tally(-1);
  refresh();
}

async function sendFile({ file, options, report }) {
  // A folder looks like a file until it is read.
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new ApiError("unreadable", "This is a folder, or cannot be read. Add the files in it.");
  });
  const ticket = await tool("knowledge-upload", { filename: file.name, size_bytes: file.size });
  await send(file, ticket, (share) => report(`Sending, ${Math.round(share * 100)}%`, share * SENDING_SHARE));
  return tool("knowledge-add", { upload_id: ticket.upload_id, wait_seconds: 0, ...options });
}

async function follow({ report }, doc) {
  let [isDuplicate, failures] = [doc.duplicate, 0];
  while (isPending(doc) || doc.duplicate_of) {
    isDuplicate ||= Boolean(doc.duplicate_of);
    report(stage(doc), SENDING_SHARE + (1 - SENDING_SHARE) * fractionDone(doc));
    await new Promise((resume) => setTimeout(resume, POLL_MS * (1 + unfinished / 5 + failures)));
    try {
      [doc] = (await tool("knowledge-show", { document_id: doc.duplicate_of ?? doc.document_id })).documents;
      failures = 0;
    } catch (error) {
      if (error.code !== "unavailable" || ++failures > POLL_FAILURES) throw error;
    }
  }
  if (doc.error) throw doc.error;
  return { ...doc, isDuplicate };
}

function showAdded({ element, file }, doc) {
  element.dataset.ended = "added";
  fill(
    element,
    doc.warnings.length ? icon("alert", "warn") : icon("check", "good"),
    h("a.clip", linkTo(place(doc.document_id)), file.name),
    h("p.faint", null, doc.isDuplicate ? "Already in this collection" : "Ready"),
    doc.warnings.map((warning) => h("p.warn", null, warning)),
  );
}

function showFailed(upload, { code, message }) {
  const again = code === "unavailable" && h("button", { onclick: () => queue(upload) }, "Try again");
  upload.element.dataset.ended = "failed";
  $("uploads").hidden = false;
  fill(upload.element, icon("alert", "bad"), h("span.clip", null, upload.file.name), h("p.bad", null, message), again);
}
