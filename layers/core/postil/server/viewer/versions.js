// A document's versions, and what changed between two of them, side by side.

import { go, linkTo, param, place } from "./address.js";
import { about, tool } from "./api.js";
import { Cache } from "./cache.js";
import { differences } from "./differences.js";
import { choice, empty, failure, h, icon, loading } from "./dom.js";
import { onCatchUp, user } from "./library.js";
import { capital, count, dotted, facts, gist, isReadable, moment } from "./words.js";

const histories = new Cache((id) => about(id, "versions"));

/** By the two ids. A reload goes on from what is there, since versions never change. */
const comparisons = new Cache(async (key, shown) => {
  const [document_id, against] = JSON.parse(key);
  const page = await tool("knowledge-diff", { document_id, against, cursor: shown?.next_cursor });
  return { ...page, changes: [...(shown?.changes ?? []), ...page.changes] };
});

onCatchUp(() => {
  if (param("show") === "versions") return histories.renew(param("document"));
  histories.clear();
  comparisons.clear();
});

export function versionsState() {
  const id = param("document");
  const history = histories.need(id);
  const versions = history.value?.versions.filter(isReadable) ?? [];
  const at = (wanted) => versions.findIndex((version) => version.document_id === wanted);
  // The version before, or for the oldest, the one after.
  const other = [at(param("against")), at(id) + 1, at(id) - 1].find((place) => versions[place] && place !== at(id));
  if (at(id) < 0 || other === undefined) return history;
  const [newer, older] = [Math.min(at(id), other), Math.max(at(id), other)].map((place) => versions[place].document_id);
  const key = JSON.stringify([newer, older]);
  const { value, error } = comparisons.need(key);
  return { ...history, comparison: { key, newer, older, value, message: error?.message } };
}

export function versionsPage({ value, error, comparison }) {
  const id = param("document");
  if (!value) return error ? failure("The versions did not load", error, histories.retry(id)) : loading("Loading the versions…");
  const { versions, not_kept, complete } = value;
  const nameOf = (wanted) => `Version ${versions.find((each) => each.document_id === wanted).version}`;
  const back = h("a.back", { ...linkTo({ show: null, against: null }), "data-key": "back" }, icon("left"), "Back to the document");
  const kept = dotted(count(versions.length, "version"), not_kept > 0 && `${not_kept} more not kept`, !complete && "only the latest are listed");
  return h(
    "div.page.broad",
    null,
    h("header", null, back, h("h1", { dir: "auto" }, versions.find((version) => version.document_id === id).filename), h("p.faint", null, kept)),
    h("ol.shelf", null, versions.map((version) => versionItem(version, nameOf(version.document_id)))),
    comparison ? changes(comparison, versions, nameOf) : nothingToCompare(not_kept),
  );
}

function versionItem(version, name) {
  const { document_id: id, status, date_added, filename } = version;
  const isCurrent = status !== "superseded" && isReadable(version);
  const standing = isCurrent ? h("span.chip.strong", null, "Current") : h("span.chip", null, capital(status));
  const names = h("span.names", null, h("span.clip", null, dotted(name, moment(date_added))), h("small.clip", null, dotted(filename, facts(version))));
  return h("li", null, h("a", { ...linkTo(place(id)), "data-key": id }, names, standing));
}

function nothingToCompare(notKept) {
  const why = notKept ? "Its earlier versions were not kept." : "It has no earlier version.";
  const how = user.canWrite ? " To add one that can be compared, drop a file of the same name here." : "";
  return empty("history", "Nothing to compare", h("p", null, why + how));
}

function changes({ key, newer, older, value, message }, versions, nameOf) {
  const options = versions.filter(isReadable).map(({ document_id }) => [document_id, nameOf(document_id)]);
  const side = (label, chosen, other, change) =>
    choice(options.filter(([id]) => id !== other), chosen, { "aria-label": label, "data-key": label, onchange: ({ target }) => go(change(target.value)) });
  const compare = (document, against) => ({ ...place(document), show: "versions", against });
  const header = h(
    "div.row.comparing",
    null,
    h("h2", null, value ? count(value.total, "change") : "Changes"),
    "from",
    side("The older version", older, newer, (id) => compare(newer, id)),
    "to",
    side("The newer version", newer, older, (id) => compare(id, older)),
  );
  if (!value) return [header, message ? failure("The versions could not be compared", { message }, comparisons.retry(key)) : loading("Comparing…")];
  if (!value.total) return [header, empty("check", "The text is the same", h("p", null, "Only the layout or the file itself differs."))];
  const sides = [older, newer].map((id) => ({ id, name: nameOf(id) }));
  return [
    header,
    h("ol.changes", null, value.changes.map((change) => changeItem(change, sides))),
    value.next_cursor && h("button.show-more", { onclick: () => comparisons.reload(key), "data-key": "more" }, "Show more"),
  ];
}

function changeItem({ kind, before, after }, sides) {
  const { section, header } = after ?? before;
  const texts = differences(before ? gist(before.text) : "", after ? gist(after.text) : "");
  const tone = { added: "good", removed: "bad", changed: "warn" }[kind];
  const halves = [before, after].map((half, at) => {
    const { id, name } = sides[at];
    if (!half) return h("div.half.absent", null, h("small", null, `Not in ${name.toLowerCase()}`));
    const labels = new Set(half.annotations.flatMap((each) => each.labels ?? each.categories ?? []));
    return h(
      "a.half",
      { ...linkTo(place(id, { ...half, section: null })), "data-key": `${id} ${half.start}` },
      h("small", null, dotted(name, half.page && `p. ${half.page}`, half.shortened?.includes("text") && "shortened here")),
      h("span.half-text", { dir: "auto" }, texts[at]),
      labels.size > 0 && h("span.chips", null, [...labels].map((label) => h("span.chip.strong", null, label))),
    );
  });
  const where = dotted(section.at(-1), header && `Columns: ${gist(header).replaceAll(" · ", ", ")}`);
  return h("li", null, h("div.row", null, h(`span.chip.${tone}`, null, capital(kind)), h("small.clip", null, where)), halves);
}
