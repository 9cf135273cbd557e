// The panel that follows each added file until it is ready.

import { linkTo, place } from "./address.js";
import { focusMain } from "./dialog.js";
import { $, fill, h, icon, iconButton, onChange } from "./dom.js";
import { catchUp } from "./library.js";
import { forPeople } from "./messages.js";
import { Upload } from "./upload.js";
import { count, day, dotted } from "./words.js";

const SENT_AT_ONCE = 3;
const GATHER_MS = 300;
const ENDED = ["added", "known", "failed", "cancelled"];

const items = h("ul", { tabindex: 0, "aria-label": "Files" });
const title = h("h2", { "aria-live": "polite", "aria-atomic": "true" });
const replaceAll = h("button", { hidden: true, onclick: () => items.querySelectorAll("[name=replace]").forEach((button) => button.click()) }, "Replace all");
/** Those who wait for their turn to send. */
const waiting = [];
let sending = 0;
let gathering = null;

/** Each item's `data-state` is one of `ENDED`, or `sending`, `asking` or `reading`. */
const having = (...states) => [...items.children].filter((item) => states.includes(item.dataset.state));

export function startUploads() {
  const dismiss = () => {
    for (const item of having(...ENDED)) item.remove();
    $("uploads").hidden = true;
    focusMain();
  };
  fill($("uploads"), h("header.row", null, title, replaceAll, iconButton("close", "Hide uploads", dismiss)), items);
  addEventListener("beforeunload", (event) => having("sending", "asking").length && event.preventDefault());
}

export function add(files, options) {
  $("uploads").hidden = false;
  const names = new Set(files.map((file) => file.name));
  for (const item of having("failed", "cancelled")) if (names.has(item.dataset.name)) item.remove();
  for (const file of files) run(items.appendChild(h("li", { "data-name": file.name })), file, options);
}

function show(item, state, ...children) {
  const hadFocus = item.contains(document.activeElement);
  item.dataset.state = state;
  fill(item, children);
  if (hadFocus) items.focus();
  if (state === "failed" || state === "asking") $("uploads").hidden = false;
  const number = (...states) => having(...states).length;
  const counts = { added: "added", known: "already here", failed: "failed", cancelled: "cancelled", asking: "to decide" };
  const parts = Object.entries(counts).map(([each, words]) => number(each) && `${number(each)} ${words}`);
  title.textContent = dotted(number("sending", "reading") && `Adding ${count(number("sending", "reading"), "file")}`, parts);
  replaceAll.hidden = number("asking") < 2;
}

async function inTurn(step) {
  if (sending >= SENT_AT_ONCE) await new Promise((resume) => waiting.push(resume));
  else sending += 1;
  try {
    return await step();
  } finally {
    if (waiting.length) waiting.shift()();
    else sending -= 1;
  }
}

async function run(item, file, options) {
  const [bar, words] = [h("progress", { "aria-label": `Adding ${file.name}`, value: 0 }), h("p.faint", null, "Waiting")];
  const say = onChange((text) => (words.textContent = text));
  const upload = new Upload(file, { ...options }, (text, share) => {
    say(text);
    bar.value = share;
  });
  const name = () => h("span.clip", null, file.name);
  const cancel = () => {
    upload.cancel();
    if (upload.mayBeAdded) show(item, "sending", h("span.spinner"), name(), h("p.faint", null, "Cancelling…"));
    else showCancelled(item, file);
  };
  const cancelButton = iconButton("close", `Cancel adding ${file.name}`, cancel, { class: "small" });
  const showAtWork = (state) => upload.isCancelled || show(item, state, h("span.spinner"), name(), cancelButton, bar, words);
  try {
    showAtWork("sending");
    const namesake = await inTurn(() => upload.namesake());
    if (namesake && !upload.isCancelled) Object.assign(upload.options, await askAbout(namesake, item, [name(), cancelButton]));
    showAtWork("sending");
    const doc = await inTurn(() => upload.send());
    showAtWork("reading");
    catchUpSoon();
    showAdded(item, file, await upload.follow(doc, () => having("reading").length));
  } catch (error) {
    const retry = () => run(item, file, options);
    if (upload.isCancelled) await undo(item, upload);
    else showFailed(item, file, error.message, error.code === "unavailable" && retry);
  }
  catchUpSoon();
}

async function undo(item, upload) {
  const finished = await upload.finishedAnyway();
  if (finished) showAdded(item, upload.file, finished);
  else if (await upload.withdraw()) showCancelled(item, upload.file);
  else showFailed(item, upload.file, "It could not be cancelled, since the server may have added the file. Look for it in the library.");
}

function showCancelled(item, file) {
  show(item, "cancelled", icon("close"), h("span.clip", null, file.name), h("p.faint", null, "Cancelled"));
}

/** Many files end within moments of one another. */
function catchUpSoon() {
  gathering ??= setTimeout(() => {
    gathering = null;
    catchUp();
  }, GATHER_MS);
}

/** Resolves with the options that the answer adds. The replaced version is kept, so that the two can be compared. */
function askAbout(namesake, item, heading) {
  return new Promise((answer) => {
    const replace = h("button.primary", { name: "replace", onclick: () => answer({ replaces: namesake.document_id, keep_previous: true }) }, "Replace it");
    const question = `A document of this name was added on ${day(namesake.date_added)}. If you replace it, it stays as an earlier version.`;
    const isFirst = !having("asking").length;
    show(item, "asking", icon("history", "warn"), heading, h("p", null, question), h("div.row", null, replace, h("button", { onclick: () => answer({}) }, "Keep both")));
    if (isFirst && !document.activeElement.matches("input, textarea")) replace.focus();
  });
}

function showAdded(item, file, doc) {
  const isArchive = doc.members !== undefined;
  const changes = h("a", linkTo({ ...place(doc.document_id), show: "versions" }), "See what changed");
  const outcome = {
    added: "Ready",
    unchanged: "Already in this collection",
    replaced: [`Ready, as version ${doc.version}. `, changes],
    restored: [`Restored, as version ${doc.version}. `, doc.replaces && changes],
  }[doc.outcome];
  show(
    item,
    doc.outcome === "unchanged" ? "known" : "added",
    doc.warnings.length ? icon("alert", "warn") : icon("check", "good"),
    isArchive ? h("span.clip", null, file.name) : h("a.clip", linkTo(place(doc.document_id)), file.name),
    h("p.faint", null, isArchive ? archiveOutcome(doc) : outcome),
    doc.warnings.map((warning) => h("p.warn", null, forPeople(warning))),
  );
}

function archiveOutcome(archive) {
  const skipped = Object.values(archive.skipped ?? {}).reduce((sum, count) => sum + count, 0);
  const files = archive.members === 1 ? "1 file" : `${archive.members.toLocaleString()} files`;
  return skipped ? `Unpacked: ${files}; ${skipped.toLocaleString()} passed over` : `Unpacked: ${files}`;
}

function showFailed(item, file, message, retry) {
  const again = retry && h("button", { onclick: retry }, "Try again");
  show(item, "failed", icon("alert", "bad"), h("span.clip", null, file.name), h("p.bad", null, message), again);
}
