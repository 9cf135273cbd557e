// A link into a document that was replaced or read again leads on to the current text, and says what has become of its passage.

import { go, href, integer, param, place } from "./address.js";
import { about } from "./api.js";
import { toast } from "./dom.js";

const NOTICES = new Map([
  ["same", "The link was to an earlier version. This is the same passage in the current one."],
  ["changed", "The linked passage has changed or gone since that version. This is about where it stood in the current one."],
  ["document", "The link was to an earlier version. This is the current one."],
]);

/** Each calls the document current, which it may no longer be. */
export const revisionNotice = (doc) => (doc.status === "superseded" ? "" : (NOTICES.get(param("revised")) ?? ""));

/** Goes from the place in the URL to the same one in the current version, or failing that, to `successor`'s top. */
export async function goToCurrent(id, successor, { replace }) {
  const [start, end] = [integer("start"), integer("end")];
  const current = await about(id, "current", { start, end: start === null ? null : end, reading: integer("reading") }).catch((error) => {
    toast(`The passage could not be followed. ${error.message}`);
    return { document_id: successor };
  });
  if (param("document") !== id) return;
  go({ ...place(current.document_id, current), revised: current.passage ?? "document" }, { replace, jump: true });
}

/** Whether the place in the URL counts in an earlier reading of the document. If so, this goes on to the present one. */
export function leavesEarlierReading({ document_id, reading }) {
  if (!reading || integer("reading") >= reading) return false;
  if (integer("start") !== null) {
    goToCurrent(document_id, document_id, { replace: true });
    return true;
  }
  history.replaceState(history.state, "", href({ reading }));
  return false;
}
