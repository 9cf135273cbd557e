// The server words its messages for agents, who know its tools and their arguments. This rewords them for people.

const REWORDINGS = [
  [/`exact_string` (.+?) is not (on page \d+|in the document)\./s, "The words $1 are not $2."],
  [/`exact_string` is empty\./, "“Starts at” is empty."],
  [/Document \w+ has the same filename, and was kept\./, "Another document has the same name, and was kept."],
  [/Not everything was carried over from earlier versions, since text changed \(annotations left: ([\d,]+); relations left: ([\d,]+)\)\./,
    "Where a revision changed the text, annotations ($1) and relations ($2) were not carried over. Annotate a changed row to see what it had."],
  [/Document \w+ was replaced by .*/s, "A newer version has taken this one's place."],
  [/There is no document '\w*'\./, "This document is no longer in the library."],
  [/`session_id`: .*/s, "The document was removed or replaced. Open it anew."],
  [/Chunk \S+ is at version .*/s, "Someone has changed this meanwhile, so nothing was saved."],
  [/No document in scope matches `metadata`/, "No document matches"],
  [/No document in scope/, "No document here"],
  [/Document \w+ is superseded, so it .*/s, "A newer version has taken this one's place, so it can no longer be edited."],
  [/Document \w+ has been read again, so .*/s, "The document has been read again. Open it anew, and repeat the change."],
  [/The annotation of chunk \S+/, "The annotation"],
  [/Shorten `notes` or `summary`, or a list/, "Shorten the notes or the summary"],
  [/Give null if the document has none\./, ""],
  [/The name .* is no SQL identifier\..*/s, "A field's name needs the letters A to Z, and may have digits after the first, up to 63 in all."],
  [/`\w+` is a choice, so give its `options`\./, "Give the options, one a line."],
  [/Give the `reason` for/, "Give a reason for"],
  [/(The quote stands in [\d,]+ places\.) Quote more words, or add .*/s, "$1 Type more of its words, or select them on the page."],
  [/ \((?:(page \d+), )?start \d+, end \d+\)\.$/, (_, page) => (page ? `, on ${page}.` : ".")],
  [/with `force_ocr`/g, "with “Read every page by OCR” ticked"],
  [/`force_ocr`/g, "Adding it again with “Read every page by OCR”"],
  [/`long_description`/g, "The summary"],
  [/`title`/g, "The title"],
  [/`path` is not a gitignore pattern/, "The file pattern is not valid"],
  [/\b([Dd])ocument [0-9a-f]{16}\b/g, (_, letter) => (letter === "D" ? "This document" : "another document")],
  [/\b([Ss]ession|[Ss]ection|[Cc]hunk) '?(?:[0-9a-f]{16}[\w.:-]*\w|(?:row|range)-[\d-]+)'?/g, (_, noun) => `${/[A-Z]/.test(noun) ? "This" : "this"} ${noun.toLowerCase()}`],
  // The argument at fault, with which a message may begin.
  [/^`(?:category|subtype)`: (.)/, (_, letter) => letter.toUpperCase()],
  [/^`(filename|collection|metadata|value|note|taxonomy|evidence)`/, "The $1"],
];

// A tool, or an argument in code style. Commands, flags and settings stay: a person can use those.
const FOR_AGENTS = /\bknowledge-[a-z]+|\b(get|list|start|create|update|annotate|export|add|remove)_[a-z_]+|`(replaces|[a-z]+(_[a-z]+)+)\b/;

export function forPeople(message) {
  const reworded = REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
  const [cause, ...rest] = reworded.split(/(?<=[.?]) (?=\S)/);
  const sentences = [cause, ...rest.filter((sentence) => !FOR_AGENTS.test(sentence))];
  return sentences.join(" ").trim().replace(/`([^`]*)`/g, "“$1”");
}
