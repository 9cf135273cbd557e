// The words that an open form is about. If their document is revised meanwhile, it follows them to the new text.

import { go, param, place } from "./address.js";
import { about, ApiError } from "./api.js";
import { toast } from "./dom.js";

const CHANGED = "The document was revised meanwhile, and these words changed. Above is what stands there now. Save again to write on that.";
const GONE = "The document was revised meanwhile, and these words are gone. Copy what you typed before you close this.";

/** Whether the server's `current` place lies in another text than the document's. */
const isElsewhere = (current, id, reading) => current.document_id !== id || (current.reading ?? reading) !== reading;

/** Where a range of a document stands today, or null if the document is as it was. */
export async function revisedPlace({ document_id, reading }, { start, end }) {
  const current = await about(document_id, "current", { start, end, reading });
  return isElsewhere(current, document_id, reading) ? current : null;
}

export class Spot {
  #hasMoved = false;

  /** A phrase is just this range. Otherwise the range stands for the row, paragraph or passage that holds it. */
  constructor({ document_id, reading }, { start, end, unit = "row", isPhrase = false }) {
    Object.assign(this, { document_id, reading, start, end, unit, isPhrase });
  }

  /** The server's chunks here. The first is the spot's own. */
  read() {
    return about(this.document_id, "chunks", { unit: this.unit, start: this.start, end: this.end, exact: this.isPhrase });
  }

  /**
   * Call it before each save. After a revision it tells `onMoved` of the chunks at the new place, and if the words
   * are no longer the same it then throws, so that nothing is written on words that the user has not seen.
   */
  async follow(onMoved) {
    const current = await revisedPlace(this, this);
    if (!current) return;
    const isSame = current.passage === "same";
    const moved = new Spot(current, { ...current, unit: this.unit, isPhrase: this.isPhrase && isSame });
    const found = await moved.read();
    if (!found.chunks.length) throw new ApiError("conflict", GONE);
    await onMoved(found, moved);
    const { page, start, end } = found.chunks[0];
    Object.assign(this, moved, { page, start, end });
    this.#hasMoved = true;
    if (!isSame) throw new ApiError("conflict", CHANGED);
  }

  /** After a save: shows the new version if that is where it went, and otherwise calls `stay`. */
  settle(stay) {
    if (!this.#hasMoved) return stay?.();
    toast("Saved to the document's new version");
    if (param("document")) go(place(this.document_id, { ...this, reading: this.reading ?? "" }), { jump: true });
  }
}
