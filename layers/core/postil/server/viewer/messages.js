// The server words its messages for agents, who know its tools and their arguments. This rewords them for people.

const REWORDINGS = [
  [/`exact_string` (.+?) is not (on page \d+|in the document)\./s, "The words $1 are not $2."],
  [/`exact_string` is empty\./, "“Starts at” is empty."],
  [/Document \w+ has the same filename, and was kept\./, "Another document has the same name, and was kept."],
  [/Not everything was carried over from session \S+ since text changed/, "Not every annotation was carried over, since text changed"],
  [/Not everything was carried over from earlier versions,/, "Not every annotation was carried over,"],
  [/No annotation of session \S+ was carried over/, "No annotation was carried over"],
  [/Document \w+ is superseded, so it .*/s, "A newer version has taken this one's place, so it can no longer be edited."],
  [/Document \w+ has been read again, so .*/s, "The document has been read again. Open it anew, and repeat the change."],
  [/The annotation of chunk \S+/, "The annotation"],
  [/Shorten `notes` or `summary`, or a list/, "Shorten the notes or the summary"],
  [/with `force_ocr`/g, "with “Read every page by OCR” ticked"],
  [/`force_ocr`/g, "Adding it again with “Read every page by OCR”"],
  [/`long_description`/g, "The summary"],
  [/`title`/g, "The title"],
  [/`(category|subtype)`: (.)/g, (_, field, letter) => letter.toUpperCase()],
  [/`path` is not a gitignore pattern/, "The file pattern is not valid"],
  [/\b([Dd])ocument [0-9a-f]{16}\b/g, (_, letter) => (letter === "D" ? "This document" : "another document")],
];

// A tool, or an argument in code style. Commands, flags and settings stay: a person can use those.
const FOR_AGENTS = /\bknowledge-[a-z]+|\b(get|list|start|create|update|annotate|export|add|remove)_[a-z_]+|`(replaces|[a-z]+(_[a-z]+)+)\b/;

export function forPeople(message) {
  const reworded = REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
  const [cause, ...rest] = reworded.split(/(?<=[.?]) (?=\S)/);
  const sentences = [cause, ...rest.filter((sentence) => !FOR_AGENTS.test(sentence))];
  return sentences.join(" ").replace(/`([^`]*)`/g, "“$1”");
}
