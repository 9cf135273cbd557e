// How numbers, states and passages are worded.

export const count = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log(bytes || 1) / Math.log(1024)));
  const value = (bytes / 1024 ** power).toLocaleString("en", { maximumFractionDigits: power > 1 ? 1 : 0 });
  return `${value} ${["bytes", "KB", "MB", "GB"][power]}`;
}

export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const shortened = (text, length) => (text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text);

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const dotted = (...parts) => parts.flat().filter(Boolean).join(" · ");

export const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

const FORMATS = { markdown: "Markdown", text: "Text", image: "Image" };
export const formatName = (format) => FORMATS[format] ?? format?.toUpperCase();

export const isSheets = (format) => ["xlsx", "xlsb", "xls", "ods", "csv"].includes(format);

export const isPictured = (format) => ["pdf", "jpeg", "png", "tiff", "webp", "heic", "gif", "bmp"].includes(format);

export function pageNoun(format) {
  if (["pptx", "ppt", "odp"].includes(format)) return "slide";
  return isSheets(format) ? "sheet" : "page";
}

/** A taxonomy's id, such as `market_data_fees`, as words. */
export const spoken = (id) => id.replaceAll("_", " ");

export const isPending = (doc) => doc.status === "queued" || doc.status === "processing";
export const isReadable = (doc) => ["ready", "superseded"].includes(doc.status) || ["words", "full"].includes(doc.searchable);

const STATES = { pending: "being read", failed: "failed", superseded: "superseded" };

/** From counts by status: how many documents there are, and how many of them are not simply ready. */
export function tally({ ready = 0, queued = 0, processing = 0, failed = 0, superseded = 0 }) {
  const others = { pending: queued + processing, failed, superseded };
  const total = ready + others.pending + failed + superseded;
  const parts = Object.entries(others).map(([state, number]) => number && `${number.toLocaleString("en")} ${STATES[state]}`);
  return { total, words: dotted(count(total, "document"), parts) };
}

export function facts(doc) {
  const ocr = { ocr: "read by OCR", mixed: "partly read by OCR" }[doc.processing_method];
  const pages = doc.page_count && count(doc.page_count, pageNoun(doc.format));
  return dotted(formatName(doc.format), pages || null, doc.size_bytes ? size(doc.size_bytes) : null, ocr);
}

const STAGES = {
  queued: "Waiting",
  extract: "Reading",
  ocr: "Recognising text",
  chunk: "Finding passages",
  embed: "Embedding",
  index: "Indexing",
};

export function stage({ progress }) {
  const name = STAGES[progress.stage] ?? "Working";
  return progress.total > 1 ? `${name}, ${progress.done} of ${progress.total}` : name;
}

/** From 0 to 1 over all the stages, so that a bar never goes back. */
export function fractionDone({ progress }) {
  const stages = Object.keys(STAGES);
  return (Math.max(stages.indexOf(progress.stage), 0) + progress.done / (progress.total || 1)) / stages.length;
}

/** A passage on one line, without the marks of Markdown that would only be noise there. */
export function gist(markdown) {
  return markdown
    .replace(/^[ |:-]*-{3}[ |:-]*$|^ *(#{1,6}|[-*>]) |^```.*/gm, "")
    .replace(/!?\[([^\]\n]{0,500})\]\([^)\s]{0,2000}\)/g, "$1")
    .replace(/\[\^([^\]\s]{1,40})\]:?/g, "[$1]")
    .replace(/^\|(.*)\| *$/gm, (_, row) => `${dotted(row.split(/(?<!\\)\|/).map((cell) => cell.trim()))};`)
    .replace(/\*\*|`|\\(?=[!-/:-@[-`{-~])/g, "")
    .replace(/(\s|<br>)+/g, " ")
    .replace(/; ?$/, "")
    .trim();
}

/** The gist of a chunk, without the table header that comes with a row. */
export const rowGist = (markdown) => gist(markdown.replace(/^(?:[^|\n]+\n){0,2}\|.*\n[ |:-]+\n/, "")) || "A passage";
