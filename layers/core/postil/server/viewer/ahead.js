// Runs before the other scripts, and without waiting for the sign-in asks for what they will need first. So the server
// has drawn a cited page, or sorted a grid, by the time that there is a place to show it.

import { param, placeInUrl } from "./address.js";
import { askAhead, findingsPath, folioPath, pageImageUrl } from "./api.js";
import { queryInUrl } from "./gridquery.js";

const PRECEDENCE_MS = 1500;

async function fetchPlace() {
  const id = param("document");
  if (!id || param("show")) return;
  const { page, start, end, at, asText } = placeInUrl();
  const folio = await askAhead(folioPath(id, { page, at: at ?? start, start, end, asText }));
  if (!folio?.image) return;
  const picture = new Image();
  await new Promise((done) => Object.assign(picture, { onload: done, onerror: done, src: pageImageUrl(id, folio.page) }));
}

/** The index and the neighbouring pages wait for this, so that they do not hold up the linked page. */
export const linkedPageFetched = Promise.race([fetchPlace(), new Promise((done) => setTimeout(done, PRECEDENCE_MS))]);

askAhead("session");
askAhead("library/overview");
if (param("grid") && !param("document")) askAhead(findingsPath("grid", queryInUrl()));
