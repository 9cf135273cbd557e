// What the viewer knows of the library. Each thing is fetched once, when it is first asked for.

import { announce, param } from "./address.js";
import { about, every, tool } from "./api.js";
import { nest } from "./outline.js";
import { isPending } from "./words.js";

const PAGE = 100;
const POLL_MS = 1500;

/** `{value}`, `{error}`, or neither while it loads. When it has loaded, everything is drawn again. */
class Cache extends Map {
  #load;

  constructor(load) {
    super();
    this.#load = load;
  }

  need(key) {
    if (!this.has(key)) this.reload(key);
    return this.get(key);
  }

  /** The old value shows until the new one is there. Of two requests, the later one counts. */
  async reload(key, load = this.#load) {
    const waiting = { value: this.get(key)?.value, isLoading: true };
    this.set(key, waiting);
    const outcome = await load(key, waiting.value).then(
      (value) => ({ value }),
      (error) => ({ error, value: error.code === "not_found" ? undefined : waiting.value }),
    );
    if (this.get(key) !== waiting) return;
    this.set(key, outcome);
    announce();
  }

  retry = (key) => () => {
    this.delete(key);
    announce();
  };
}

export const user = { canWrite: false };

export const collections = new Cache(() => every("collections", (cursor) => tool("knowledge-status", { cursor })));

export const documents = new Cache(async (id) => (await tool("knowledge-show", { document_id: id })).documents[0]);

export const indexes = new Cache(async (id) => nest(await every("entries", (cursor) => about(id, "index", { cursor }))));

/** By collection; null is all of them. A reload fetches as many as were shown. */
export const shelves = new Cache((name, shown) => list(name, { documents: [] }, shown?.documents.length ?? 0));

async function list(collection, shelf, wanted) {
  do {
    const page = await tool("knowledge-show", { collection: collection ?? "*", limit: PAGE, cursor: shelf.next_cursor });
    for (const doc of page.documents) documents.set(doc.document_id, { value: doc });
    shelf = { ...page, documents: [...shelf.documents, ...page.documents] };
  } while (shelf.next_cursor && shelf.documents.length < wanted);
  return shelf;
}

export const shelf = () => shelves.need(param("collection"));

export function showMore() {
  if (!shelf().isLoading) shelves.reload(param("collection"), (name, shown) => list(name, shown, 0));
}

/** After something was added or removed. */
export function refresh() {
  const [collection, id] = [param("collection"), param("document")];
  for (const name of shelves.keys()) if (name !== collection) shelves.delete(name);
  for (const other of documents.keys()) if (other !== id) documents.delete(other);
  return Promise.all([shelves.reload(collection), collections.reload(), id && documents.reload(id)]);
}

/** Agents write while a person reads. What is shown stays until its new state is there. */
export function catchUp() {
  const shown = new Set([param("document"), ...(param("open")?.split(",") ?? [])]);
  for (const id of [...indexes.keys()]) shown.has(id) ? indexes.reload(id) : indexes.delete(id);
  refresh();
}

/** Keeps documents that are being read up to date, while the page is in view. */
export async function poll() {
  const shown = [...(shelves.get(param("collection"))?.value?.documents ?? []), documents.get(param("document"))?.value];
  if (!document.hidden && !user.isSignedOut && shown.some((doc) => doc && isPending(doc))) await refresh();
  setTimeout(poll, POLL_MS);
}
