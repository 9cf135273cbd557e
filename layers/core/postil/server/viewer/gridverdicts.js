// The verdicts of this visit: which can be taken back, and which did not reach the library.

import { fill, h } from "./dom.js";
import { fieldLabel } from "./gridcells.js";

const DONE = { approve: "Approved", reject: "Rejected", correct: "Corrected" };
const NEVER_SAVED = new Error("The verdict did not reach the library, so there is nothing to take back.");

export class Verdicts {
  /** An approval is sent while the reviewer goes on, so its failure stays here until they have dealt with it. */
  failures = h("div.grid-failures", { role: "alert" });
  #rows;
  #on;
  /** Oldest first: `{id, field, name, saved}`, where `saved` resolves with the cell, or with null if it failed. */
  #given = [];

  /** `on` has `say(text)` and `move(cursor)`. */
  constructor(rows, on, signal) {
    this.#rows = rows;
    this.#on = on;
    addEventListener("beforeunload", (event) => rows.isSaving && event.preventDefault(), { signal });
  }

  async give({ id, field, doc, cell }, action, more) {
    const name = `${fieldLabel(field)} of ${doc.filename}`;
    const saving = this.#rows.review({ id, field, version: cell.version }, action, more);
    // The library keeps one earlier state of a cell, so only its last verdict can be taken back.
    this.#given = this.#given.filter((each) => each.id !== id || each.field !== field);
    this.#given.push({ id, field, name, saved: saving.catch(() => null) });
    try {
      await saving;
      this.failures.querySelector(`[data-cell="${id} ${field}"]`)?.remove();
      this.#on.say(`${DONE[action]}: ${name}`);
    } catch (error) {
      this.#rows.catchUp().catch(() => {});
      const worded = error.code === "conflict" && error.message.includes("at version") ? new Error("Someone changed it meanwhile. Look at it again.") : error;
      if (action === "approve") this.#tellOfFailure({ id, field }, `${name} is not approved. ${worded.message}`);
      throw worded;
    }
  }

  /** Takes back the latest verdict, and goes to its cell. */
  async undo() {
    const last = this.#given.pop();
    if (!last) return this.#on.say("There is nothing to undo.");
    const { id, field, name } = last;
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

  #tellOfFailure(cursor, text) {
    const key = `${cursor.id} ${cursor.field}`;
    const onclick = () => {
      line.remove();
      this.#on.move(cursor);
    };
    const line = h("p.row", { "data-cell": key }, h("span", null, text), h("button", { onclick }, "Show it"));
    fill(this.failures, [...this.failures.children].filter((each) => each.dataset.cell !== key), line);
  }
}
