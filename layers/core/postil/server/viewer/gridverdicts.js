// The verdicts of this visit: which can be taken back, and which did not reach the library.

import { fill, h, toast } from "./dom.js";
import { fieldLabel } from "./gridcells.js";

const DONE = { approve: "Approved", reject: "Rejected", correct: "Corrected" };
const NEVER_SAVED = new Error("The verdict did not reach the library, so there is nothing to take back.");

const nameOf = ({ field, doc }) => `${fieldLabel(field)} of ${doc.filename}`;

export class Verdicts {
  /** A verdict is sent while the reviewer goes on, so its failure stays here until they have dealt with it. */
  failures = h("div.grid-failures", { role: "alert" });
  #rows;
  #on;
  /** Oldest first: `{id, field, name, saved}`, where `saved` resolves with the cell, or with null if it failed. */
  #given = [];
  /** By a revised document's id, that of its next version. */
  #successors = new Map();

  /** `on` has `say(text)` and `move(cursor)`. */
  constructor(rows, on, signal) {
    this.#rows = rows;
    this.#on = on;
    addEventListener("beforeunload", (event) => rows.isSaving && event.preventDefault(), { signal });
    rows.addEventListener("revised", ({ detail }) => this.#successors.set(detail.from, detail.to), { signal });
  }

  #currentId(id) {
    // Restoring a version can lead back to its id.
    const seen = new Set();
    while (this.#successors.has(id) && this.#rows.positionOf(id) < 0 && !seen.has(id)) {
      seen.add(id);
      id = this.#successors.get(id);
    }
    return id;
  }

  async give(shown, action, more) {
    const { id, field, cell } = shown;
    const name = nameOf(shown);
    const saving = this.#rows.review({ id, field, version: cell.version }, action, more);
    // The library keeps one earlier state of a cell, so only its last verdict can be taken back.
    this.#given = this.#given.filter((each) => this.#currentId(each.id) !== id || each.field !== field);
    this.#given.push({ id, field, name, saved: saving.catch(() => null) });
    try {
      await saving;
      this.failures.querySelector(`[data-cell="${id} ${field}"]`)?.remove();
      this.#on.say(`${DONE[action]}: ${name}`);
    } catch (error) {
      this.#rows.catchUp().catch(() => {});
      throw error.code === "conflict" && error.message.includes("at version") ? new Error("Someone changed it meanwhile. Look at it again.") : error;
    }
  }

  /** Tells of a verdict that failed after the reviewer had gone on. */
  fail(shown, action, error) {
    this.#tellOfFailure(shown, `${nameOf(shown)} is not ${DONE[action].toLowerCase()}. ${error.message}`);
  }

  /** Takes back the latest verdict, and goes to its cell. */
  async undo() {
    const last = this.#given.pop();
    if (!last) return this.#on.say("There is nothing to undo.");
    const { field, name } = last;
    const id = this.#currentId(last.id);
    // The cursor goes back at once, even while the verdict is on its way, since the next key is meant for that cell.
    const version = last.saved.then((cell) => cell?.version ?? Promise.reject(NEVER_SAVED));
    const undoing = this.#rows.review({ id, field, version }, "undo");
    this.#on.move({ id, field });
    try {
      await undoing;
      this.#on.say(`Undone: ${name}`);
    } catch (error) {
      if (error === NEVER_SAVED) return;
      if (error.code === "unavailable") this.#given.push(last);
      this.#tellOfFailure({ id, field }, `The verdict on ${name} is not undone. ${error.code === "conflict" ? "It has changed since." : error.message}`);
    }
  }

  #tellOfFailure({ id, field }, text) {
    // The reviewer has left the grid.
    if (!this.failures.isConnected) return toast(text);
    const key = `${id} ${field}`;
    const onclick = () => {
      line.remove();
      this.#on.move({ id: this.#currentId(id), field });
    };
    const line = h("p.row", { "data-cell": key }, h("span", null, text), h("button", { onclick }, "Show it"));
    fill(this.failures, [...this.failures.children].filter((each) => each.dataset.cell !== key), line);
  }
}
