// What the viewer knows of the library, and how it keeps up with what others do there.

import { list, param } from "./address.js";
import { linkedPageFetched } from "./ahead.js";
import { about, aboutLibrary, every, tool } from "./api.js";
import { Cache } from "./cache.js";
import { nest } from "./outline.js";
import { isPending, tally } from "./words.js";

const PAGE = 100;
const POLL_MS = 2000;
// Each look is a request, and on Lambda requests are paid for, so a window that nobody touches looks less often.
const IDLE_AFTER_MS = 120_000;
const IDLE_POLL_MS = 20_000;

export const user = { canWrite: false };

/** Its text is final, and it is the current version. */
export const isEditable = (doc) => user.canWrite && (doc.status === "ready" || doc.searchable === "full");

export const overview = new Cache(() => aboutLibrary("overview"));

export const documents = new Cache(async (id) => (await tool("knowledge-show", { document_id: id })).documents[0]);

export const indexes = new Cache(async (id) => {
  await linkedPageFetched;
  return nest(await every("entries", (cursor) => about(id, "index", { cursor })));
});

/** Lists of documents, which grow a page at a time. */
export class Shelves extends Cache {
  #scopeOf;
  /** By key, how many documents the user has asked to see. */
  #asked = new Map();

  /** `scopeOf` gives a key's arguments for knowledge-show. */
  constructor(scopeOf) {
    super((key) => this.#listed(key, { documents: [] }));
    this.#scopeOf = scopeOf;
  }

  showMore(key) {
    this.#asked.set(key, this.get(key).value.documents.length + 1);
    this.reload(key, (_, shelf) => this.#listed(key, shelf));
  }

  async #listed(key, shelf) {
    do {
      const page = await tool("knowledge-show", { ...this.#scopeOf(key), limit: PAGE, cursor: shelf.next_cursor });
      for (const doc of page.documents) documents.set(doc.document_id, { value: doc });
      shelf = { ...page, documents: [...shelf.documents, ...page.documents] };
    } while (shelf.next_cursor && shelf.documents.length < (this.#asked.get(key) ?? 0));
    return shelf;
  }
}

/** By collection; null is all of them. */
export const shelves = new Shelves((collection) => ({ collection: collection ?? "*" }));

export const shelf = () => shelves.need(param("collection"));

export const showMore = () => shelves.showMore(param("collection"));

/** `[value, label]` for each collection, with the chosen one even if it is empty. */
export function collectionChoices() {
  const known = new Map(Object.entries(overview.need().value?.collections ?? {}));
  if (param("collection") && !known.has(param("collection"))) known.set(param("collection"), {});
  const named = [...known].map(([name, counts]) => [name, `${name} (${tally(counts).total.toLocaleString("en")})`]);
  return [["", "All collections"], ...named];
}

/** How many of the chosen collection's documents have each status. */
export function statusCounts() {
  const sums = {};
  for (const [name, counts] of Object.entries(overview.need().value?.collections ?? {})) {
    if (param("collection") && name !== param("collection")) continue;
    for (const [status, number] of Object.entries(counts)) sums[status] = (sums[status] ?? 0) + number;
  }
  return sums;
}

const renewals = [];

/** `renew` fetches again whatever its module shows. */
export const onCatchUp = (renew) => renewals.push(renew);

const lookouts = [];

/** `look` is called with each poll. It is for what can change while the library's stamp does not. */
export const onPoll = (look) => lookouts.push(look);

const renewDocuments = () => Promise.all([shelves.renew(param("collection")), documents.renew(param("document"))]);

/** What is shown stays until its new state is there. */
function renewAll() {
  const shownIndexes = [...indexes.keys()].filter((id) => param("filter") || list("open").has(id));
  const alone = shelf().value?.documents.length === 1 ? shelf().value.documents[0].document_id : null;
  const indexed = indexes.renew(param("document"), alone, ...shownIndexes);
  return Promise.all([renewDocuments(), indexed, ...renewals.map((renew) => renew())]);
}

/** After the user has changed something, or has come back to the page. */
export async function catchUp() {
  await overview.reload();
  await renewAll();
}

let lastInput = Date.now();
for (const kind of ["pointermove", "keydown", "wheel"]) addEventListener(kind, () => (lastInput = Date.now()), { passive: true });

/** Agents write while a person reads. One small request tells whether anything has changed. */
export function poll() {
  let seen = overview.get().value?.stamp;
  let lookedAt = Date.now();
  async function look() {
    const shown = [...(shelf().value?.documents ?? []), documents.get(param("document"))?.value];
    const isAtWork = shown.some((doc) => doc && isPending(doc));
    const isIdle = !isAtWork && Date.now() - lastInput > IDLE_AFTER_MS;
    if (document.hidden || (isIdle && Date.now() - lookedAt < IDLE_POLL_MS)) return;
    lookedAt = Date.now();
    const [{ value, error }] = await Promise.all([overview.reload(), ...lookouts.map((each) => each())]);
    const stamp = error ? null : value.stamp;
    if (stamp && stamp !== seen) await renewAll();
    else if (stamp && isAtWork) await renewDocuments();
    seen = stamp;
  }
  const wait = () => setTimeout(() => look().finally(wait), POLL_MS);
  wait();
}
