// Shows what knowledge-view gave, and turns its pages by calling that tool through the host.

import { $, failure, fill, fromServer, h, iconButton, loading, refill } from "../viewer/dom.js";
import { forPeople } from "../viewer/messages.js";
import { askHost, connect, whenTold } from "./host.js";

/** The arguments of the call that this app was opened for. Its range stays highlighted wherever one turns. */
let cited = {};
let latestTurn = 0;

const callView = (values) => askHost("tools/call", { name: "knowledge-view", arguments: { document_id: cited.document_id, ...values } });

const placeOf = (result) => result._meta?.["postil/place"];

function errorOf(result) {
  try {
    return new Error(forPeople(JSON.parse(result.content[0].text).error.message));
  } catch {
    return new Error("The chat did not pass the page on.");
  }
}

async function turnTo(place, isDrawn) {
  const turn = ++latestTurn;
  const range = { start: cited.start ?? 0, end: cited.end ?? 0 };
  $("page").ariaBusy = true;
  try {
    let result = await callView(isDrawn ? { page: place.page, ...range } : place);
    // A part of a text is named by an offset, so only its reply tells whether the range lies in it.
    const part = placeOf(result);
    if (part && !isDrawn && range.start < part.end && range.end > part.start) {
      result = await callView({ page: place.page, start: Math.max(range.start, part.start), end: range.end });
    }
    if (turn === latestTurn) show(result);
  } catch (error) {
    if (turn === latestTurn) showFailure(error, () => turnTo(place, isDrawn));
  }
}

function showFailure(error, retry) {
  $("page").ariaBusy = false;
  fill($("page"), failure("The page could not be shown", error, retry));
}

function show(result) {
  const place = placeOf(result);
  if (!place) return showFailure(errorOf(result));
  const image = result.content.find(({ type }) => type === "image");
  drawBar(place, Boolean(image));
  $("page").ariaBusy = false;
  fill($("page"), image ? leaf(image, place) : prose(place));
  // Not `scrollIntoView`, which would move the chat as well.
  const scrollTo = (top) => ($("page").scrollTop += top - $("page").getBoundingClientRect().top - $("page").clientHeight / 3);
  const [picture, mark] = ["img", "mark"].map((tag) => $("page").querySelector(tag));
  $("page").scrollTop = 0;
  if (mark) scrollTo(mark.getBoundingClientRect().top);
  if (picture && place.highlight_top != null) {
    picture.onload = () => scrollTo(picture.getBoundingClientRect().top + place.highlight_top * picture.height);
  }
}

function leaf({ mimeType, data }, { page }) {
  const picture = h("img", { src: `data:${mimeType};base64,${data}`, alt: page ? `Page ${page}` : "The picture" });
  return h("div.folio.picture", null, h("div.leaf", null, picture));
}

function prose({ html }) {
  return h("div.folio.begins-page.ends-page", null, h("div.prose", null, html ? fromServer(html) : h("p.faint", null, "No text.")));
}

function drawBar({ filename, url, page, page_count, previous, next }, isDrawn) {
  const turner = (name, label, place) =>
    iconButton(name, label, () => place && turnTo(place, isDrawn), { class: "square", "data-key": name, "aria-disabled": !place });
  const pager = [turner("left", "Previous page", previous), page && h("span.pager", null, `${page} of ${page_count}`), turner("right", "Next page", next)];
  refill(
    $("bar"),
    h("h1.clip", null, filename),
    (previous || next) && h("div.row", null, pager),
    h("a.button", { href: url, "data-key": "viewer" }, "Open in the viewer"),
  );
  $("bar").hidden = false;
}

// A frame may not open links by itself.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link) return;
  event.preventDefault();
  askHost("ui/open-link", { url: link.href });
});

whenTold("tool-input", (input) => (cited = input.arguments ?? {}));
whenTold("tool-cancelled", () => showFailure(new Error("The request was cancelled.")));
whenTold("tool-result", (result) => {
  // Without a range, the tool refuses a format that has no pages to draw. A person can still read its text.
  const mayBeText = result.isError && cited.start == null && !cited.picture_id;
  if (mayBeText) turnTo({ page: cited.page, start: 0, end: 0 }, false);
  else show(result);
});
fill($("page"), loading("Opening the page…"));
connect();
