// One file's way into the library: sent, added, and followed until it is ready. It waits out an outage at any step.

import { ApiError, send, tool } from "./api.js";
import { forPeople } from "./messages.js";
import { fractionDone, isPending, stage } from "./words.js";

const POLL_MS = 700;
const LONGEST_PAUSE_MS = 5000;
// A file that has not arrived fails after this. One that has arrived is safe, and is followed for as long as it takes.
const SENDING_PATIENCE_MS = 120_000;
// Of a file's progress bar.
const SENDING_SHARE = 0.3;
// No retry can mend these, so such a file is taken out of the library again.
const REFUSALS = ["unsupported_format", "encrypted", "unreadable", "limit_exceeded"];

const shown = async (document_id) => (await tool("knowledge-show", { document_id })).documents[0];

export class Upload {
  #cancelling = new AbortController();
  #share = 0;
  /** The document that this upload made, as opposed to one that had the same bytes already. */
  #made = null;
  /** Whether the server was asked to add the file and has not answered, so that it may have a document of it. */
  #isUnanswered = false;

  /** `options` are knowledge-add's. `report(words, share)` is told of its progress. */
  constructor(file, options, report) {
    Object.assign(this, { file, options, report });
  }

  get isCancelled() {
    return this.#cancelling.signal.aborted;
  }

  /** Whether the server may have a document of it, which a cancel then has to take back. */
  get mayBeAdded() {
    return Boolean(this.#made) || this.#isUnanswered;
  }

  cancel() {
    this.#cancelling.abort();
  }

  /** The current document of the same name in the collection, if there is one. */
  async namesake() {
    const name = this.file.name.normalize();
    const list = (cursor) => tool("knowledge-show", { name, collection: this.options.collection, cursor });
    let cursor = null;
    do {
      const page = await this.#persisting(() => list(cursor), SENDING_PATIENCE_MS);
      const found = page.documents.find((doc) => doc.filename.normalize() === name && (doc.status === "ready" || isPending(doc)));
      if (found) return found;
      cursor = page.next_cursor;
    } while (cursor);
    return null;
  }

  /** Resolves with the document, once the server has the file. */
  send() {
    // What was sent is lost with a key that is revoked, so the user's next key sends it again.
    return this.#sendOnce().catch((error) => (error.code === "expired" ? this.#sendOnce() : Promise.reject(error)));
  }

  async #sendOnce() {
    this.#isUnanswered = false;
    const { file } = this;
    // A folder looks like a file until it is read.
    await file.slice(0, 1).arrayBuffer().catch(() => {
      throw new ApiError("unreadable", "This is a folder, or cannot be read. Add the files in it.");
    });
    const progress = (share) => this.#progress(`Sending, ${Math.round(share * 100)}%`, share * SENDING_SHARE);
    const upload_id = await this.#persisting(async () => {
      const ticket = await tool("knowledge-upload", { filename: file.name, size_bytes: file.size });
      this.#cancelling.signal.throwIfAborted();
      await send(file, ticket, progress, this.#cancelling.signal);
      return ticket.upload_id;
    }, SENDING_PATIENCE_MS);
    let tries = 0;
    const doc = await this.#persisting(() => {
      tries += 1;
      this.#isUnanswered = true;
      return tool("knowledge-add", { upload_id, wait_seconds: 0, ...this.options });
    });
    // After a lost reply, a duplicate may be this upload's own document or one that was there before.
    this.#isUnanswered = doc.duplicate && tries > 1;
    if (!doc.duplicate) this.#made = doc.document_id;
    // If the first reply was lost, the second calls this upload's own document a duplicate.
    if (!doc.duplicate || tries === 1) return doc;
    return { ...doc, duplicate: false, outcome: this.options.replaces ? "replaced" : "added" };
  }

  /** Resolves with the document once it is ready. `crowd()` is how many are being followed. */
  async follow(doc, crowd) {
    let { duplicate: isDuplicate, outcome } = doc;
    while (isPending(doc) || doc.duplicate_of) {
      isDuplicate ||= Boolean(doc.duplicate_of);
      outcome = doc.outcome ?? outcome;
      this.#progress(stage(doc), SENDING_SHARE + (1 - SENDING_SHARE) * fractionDone(doc));
      await this.#pause(POLL_MS * (1 + crowd() / 5));
      doc = await this.#persisting(() => shown(doc.duplicate_of ?? doc.document_id));
    }
    if (isDuplicate || REFUSALS.includes(doc.error?.code)) await this.withdraw();
    if (doc.error) throw new ApiError(doc.error.code, forPeople(doc.error.message));
    return { ...doc, outcome };
  }

  /** Removes the document that this upload made. Resolves with false if one may be left. */
  async withdraw() {
    const document_id = this.#made;
    this.#made = null;
    if (!document_id) return !this.#isUnanswered;
    // It may have become the current version just now, and the earlier ones are not this upload's to remove.
    return tool("knowledge-remove", { document_id, confirm: true, keep_earlier: true }).then(() => true, (error) => error.code === "not_found");
  }

  /** After a cancel: the finished document, if it was too late, since removing that would not bring back what it replaced. */
  async finishedAnyway() {
    const doc = this.#made && (await shown(this.#made).catch(() => null));
    // Removing an archive would take the members that an earlier one brought.
    if (doc?.members !== undefined && doc.outcome !== "added") return doc;
    return doc?.status === "ready" && doc.replaces ? { ...doc, outcome: "replaced" } : null;
  }

  #progress(words, share) {
    this.#share = share;
    this.report(words, share);
  }

  async #persisting(step, patience = Infinity) {
    let firstFailure;
    for (let pause = POLL_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      this.#cancelling.signal.throwIfAborted();
      try {
        return await step();
      } catch (error) {
        firstFailure ??= Date.now();
        if (error.code !== "unavailable" || Date.now() - firstFailure > patience) throw error;
      }
      this.report("Waiting for the server…", this.#share);
      await this.#pause(pause);
    }
  }

  #pause(ms) {
    const signal = AbortSignal.any([this.#cancelling.signal]);
    return new Promise((resume) => {
      if (signal.aborted) resume();
      signal.onabort = resume;
      setTimeout(resume, ms);
    });
  }
}
