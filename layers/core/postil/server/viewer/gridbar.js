// Over the grid: its collection, how much of it is done, its fields and its downloads.

import { NO_GRID, go, linkTo, param } from "./address.js";
import { tool } from "./api.js";
import { openDialog } from "./dialog.js";
import { choice, download, h, icon, iconButton, onChange, refill, toast } from "./dom.js";
import { collectionChoices, user } from "./library.js";
import { count } from "./words.js";

export const EVERY_COLLECTION = "*";

const KEYS = [
  ["A", "Approve, and go on", true],
  ["R", "Reject with a reason, and go on", true],
  ["C", "Correct the value or its evidence", true],
  ["U", "Undo the last verdict", true],
  ["N", "Go on to the next finding to review"],
  ["E", "Show the cell's next piece of evidence"],
  ["J, K", "Scroll the page down and up"],
  ["F", "Find in the document"],
  ["W", "Select words on the page with the arrows and Shift, from the evidence or from what was found"],
  ["T", "Switch between the page and its text"],
  ["O", "Open the document in the reader"],
  ["Arrows", "Move in the grid. So do Home, End, Page Up and Page Down"],
  ["Enter", "On a column's name, sort by it"],
  ["Escape", "Go back to the grid"],
];

export function showKeys() {
  const keys = KEYS.filter(([, , isWrite]) => user.canWrite || !isWrite);
  openDialog({ title: "Keys", body: h("dl.facts", null, keys.map(([key, does]) => [h("dt", null, h("kbd", null, key)), h("dd", null, does)])) });
}

export class GridBar {
  #collection = h("div.contents-only");
  #done = h("span");
  #progress = h("progress", { "aria-label": "Findings reviewed" });
  #downloads;
  #fields;

  constructor(showFields) {
    const file = (label, link) => h("button", { onclick: () => downloadGrid(link), "aria-label": `Download ${label}`, title: "The whole collection, whatever the filters" }, icon("download"), label);
    this.#downloads = [file("CSV", "download_url"), file("Workbook", "workbook_url")];
    this.#fields = h("button", { onclick: showFields }, icon("grid"), "Fields");
    const back = h("a.button.quiet.square", { ...linkTo(NO_GRID), "aria-label": "Back to the documents", title: "Back to the documents" }, icon("left"));
    const keys = iconButton("info", "Keys", showKeys, { class: "square keys", "aria-keyshortcuts": "?" });
    const title = h("div.row.grid-title", null, back, h("h1", null, "Findings"), this.#collection);
    this.element = h("header.grid-bar", null, title, h("div.grid-progress", null, this.#done, this.#progress), h("div.row", null, this.#fields, this.#downloads, keys));
  }

  draw(view) {
    this.#drawCollections([collectionChoices(), param("grid")]);
    const counts = view?.counts ?? {};
    const total = Object.values(counts).reduce((sum, number) => sum + number, 0);
    const reviewed = counts.approved + counts.rejected;
    this.#done.textContent = total ? `${reviewed.toLocaleString("en")} of ${count(total, "cell")} reviewed` : "";
    Object.assign(this.#progress, { hidden: !total, max: total || 1, value: reviewed || 0 });
    for (const button of this.#downloads) button.hidden = !total;
    this.#fields.hidden = !(view && canDefineFields());
  }

  #drawCollections = onChange(([choices, chosen]) => {
    const onchange = ({ target }) => go({ ...NO_GRID, grid: target.value || EVERY_COLLECTION, collection: target.value });
    refill(this.#collection, choice(choices, chosen, { "aria-label": "Collection", "data-key": "collection", onchange }));
  });
}

/** Fields belong to one collection. */
export const canDefineFields = () => user.canWrite && param("grid") !== EVERY_COLLECTION;

/** The link is asked for now, since one lasts only an hour. */
async function downloadGrid(link) {
  try {
    download((await tool("get_findings", { collection: param("grid") }))[link]);
  } catch (error) {
    toast(error.message);
  }
}
