// The title filter's look through the whole library, for the documents that are not listed or not opened.

import { announce, param } from "./address.js";
import { aboutLibrary } from "./api.js";

const TYPING_MS = 200;
const ENOUGH = 30;

let current = {};

/** `{documents, unchecked, isLooking, error}` for the filter in the URL. It fills up as the server goes on. */
export function titled(text) {
  const collection = param("collection");
  if (current.text !== text || current.collection !== collection) {
    const own = (current = { text, collection, documents: [], isLooking: true });
    setTimeout(() => look(own), TYPING_MS);
  }
  return current;
}

export function lookFurther() {
  if (!current.isLooking) look(current);
  announce();
}

async function look(own) {
  const enough = own.documents.length + ENOUGH;
  Object.assign(own, { isLooking: true, error: null });
  while (own === current && own.isLooking) {
    try {
      const found = await aboutLibrary("titles", { text: own.text, collection: own.collection, cursor: own.cursor });
      Object.assign(own, { documents: [...own.documents, ...found.documents], unchecked: found.unchecked, cursor: found.next_cursor });
      own.isLooking = Boolean(own.cursor) && own.documents.length < enough;
    } catch (error) {
      Object.assign(own, { isLooking: false, error });
    }
    announce();
  }
}

/** Looks again, as far as it had come, and shows what it had found meanwhile. */
export async function renewTitles() {
  const shown = current;
  if (!param("filter")) current = {};
  if (shown !== current || shown.isLooking || !shown.text) return;
  const { text, collection } = shown;
  const fresh = { text, collection, documents: [] };
  try {
    do {
      const found = await aboutLibrary("titles", { text, collection, cursor: fresh.cursor });
      Object.assign(fresh, { documents: [...fresh.documents, ...found.documents], unchecked: found.unchecked, cursor: found.next_cursor });
    } while (shown === current && fresh.cursor && fresh.unchecked > shown.unchecked);
  } catch {
    // What was found before still shows, and the page says that the server is away.
    return;
  }
  if (shown === current && !shown.isLooking) current = fresh;
  announce();
}
