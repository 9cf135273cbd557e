// Starts the viewer, and draws it anew whenever the URL or what it knows changes.

import { announce, linkTo, param, place, watch } from "./address.js";
import { annotationsPage, annotationsState } from "./annotations.js";
import { focusMain } from "./dialog.js";
import { $, failure, fill, h, icon, keyed, loading, onChange, refill } from "./dom.js";
import { startAdding } from "./dropping.js";
import { GridPage } from "./grid.js";
import { catchUp, documents, onCatchUp, overview, poll, user } from "./library.js";
import { Reader, readerBasis } from "./reader.js";
import { results, resultsPage } from "./results.js";
import { goToCurrent } from "./revisions.js";
import { drawSearch, startSearch } from "./search.js";
import { identify, showAccount } from "./session.js";
import { shelfPage, shelfState } from "./shelf.js";
import { drawSidebar, startSidebar, unfoldPlace } from "./sidebar.js";
import { versionsPage, versionsState } from "./versions.js";

const PAGES = { shelf: shelfPage, results: resultsPage, annotations: annotationsPage, versions: versionsPage };

let reader = null;
let grid = null;
let panel = "results";
/** Where a list was left, until that list is there again after Back. */
let listPlace = null;

/** An error's message is not among its own properties, and `onChange` has to see it. Behind a value, it is not shown. */
function comparable({ error, ...state }) {
  return { ...state, isLoading: null, error: error && !state.value ? { ...error, message: error.message } : null };
}

const scrollToTop = onChange(() => ($("main").scrollTop = 0));

const drawMain = onChange(([kind, key, state]) => {
  const hadFocus = $("main").contains(document.activeElement);
  reader?.close();
  grid?.close();
  grid = kind === "grid" ? new GridPage() : null;
  reader = kind === "document" && state.value ? new Reader(documents.get(key).value) : null;
  refill($("main"), kind === "document" ? (reader?.element ?? absent(key, state.error)) : (grid?.element ?? PAGES[kind](state)));
  // Where a page only says that it is empty or has failed, that is its title.
  if (!$("main").querySelector("h1")) $("main").querySelector(".state h2")?.setAttribute("aria-level", 1);
  scrollToTop([kind, key]);
  if (hadFocus && (document.activeElement === document.body || document.activeElement === $("main"))) focusMain();
});

function drawPage(id, query) {
  if (id && param("show") === "versions" && !documents.need(id).error) {
    drawMain(["versions", id, comparable(versionsState())]);
  } else if (id) {
    const { value, error } = comparable(documents.need(id));
    drawMain(["document", id, { value: value && readerBasis(value), error }]);
    reader?.update(value);
  } else if (param("grid")) {
    drawMain(["grid", param("grid")]);
    grid.follow();
  } else if (param("show") === "annotations") {
    drawMain(["annotations", param("collection"), comparable(annotationsState())]);
  } else if (query) {
    drawMain(["results", query, comparable(results())]);
  } else {
    drawMain(["shelf", param("collection"), comparable(shelfState())]);
  }
  const name = id ? documents.get(id)?.value?.filename : (query ?? param("collection"));
  document.title = [name, "Postil"].filter(Boolean).join(" · ");
}

function returnToListPlace() {
  if (!listPlace || !$("main").querySelector(".page") || $("main").querySelector(".spinner")) return;
  $("main").scrollTop = listPlace.top;
  if (listPlace.key) keyed($("main"), listPlace.key)?.focus({ preventScroll: true });
  listPlace = null;
}

function absent(id, error) {
  if (!error) return loading("Opening the document…");
  if (error.supersededBy) {
    goToCurrent(id, error.supersededBy, { replace: true });
    return loading("Opening the current version…");
  }
  if (error.code !== "not_found") return failure("The document did not open", error, documents.retry(id));
  const message = "It was removed, or it is in another workspace.";
  return failure("There is no such document", { message }, null, h("a.button", linkTo(place()), "Go to the library"));
}

const drawSideResults = onChange(([state]) => refill($("side-results"), state && resultsPage(state)));

function draw({ jump, ...event }) {
  const [id, query] = [param("document"), param("q")];
  if (jump || "listPlace" in event) listPlace = event.listPlace;
  if (jump && id) unfoldPlace();
  drawSearch();
  const hasGrid = Boolean(param("grid") && !id);
  $("app").classList.toggle("has-grid", hasGrid);
  if (!hasGrid) drawSidebar();
  drawPage(id, query);
  reader?.follow(jump);
  returnToListPlace();
  if (!overview.get().isLoading) $("offline").hidden = overview.get().error?.code !== "unavailable";

  if (!id) panel = query ? "results" : "contents";
  const hasResults = Boolean(id && query);
  drawSideResults([hasResults && comparable(results()), id, param("start")]);
  $("panels").hidden = !hasResults;
  $("side-results").hidden = !(hasResults && panel === "results");
  $("contents").hidden = !$("side-results").hidden;
  for (const button of $("panels").children) button.ariaPressed = button.dataset.panel === panel;
  if (jump) showDrawer(false);
  // What had the focus may be gone, and a keyboard user would have to start from the top.
  if (jump && !document.activeElement.checkVisibility({ visibilityProperty: true })) focusMain();
  if (jump && document.activeElement === document.body) focusMain();
}

function showDrawer(wanted) {
  $("app").classList.toggle("drawer", wanted);
  $("menu").ariaExpanded = wanted;
}

function startShell(standing) {
  for (const element of document.querySelectorAll("[data-icon]")) element.prepend(icon(element.dataset.icon));
  $("menu").onclick = () => showDrawer($("menu").ariaExpanded !== "true");
  $("scrim").onclick = () => showDrawer(false);
  addEventListener("keydown", ({ key }) => key === "Escape" && showDrawer(false));
  $("skip").onclick = (event) => {
    event.preventDefault();
    focusMain();
  };
  $("brand").onclick = linkTo({ ...place(), q: null, in: null }).onclick;
  $("brand").addEventListener("click", catchUp);
  document.addEventListener("visibilitychange", () => document.hidden || catchUp());
  $("panels").onclick = ({ target }) => {
    panel = target.dataset.panel ?? panel;
    announce();
  };
  $("account").hidden = !standing.authentication_required;
  $("account").onclick = () => showAccount(standing);
  onCatchUp(() => reader?.catchUp());
}

const standing = await identify();
user.canWrite = standing.role !== "read";
startShell(standing);
startSearch();
startSidebar();
if (user.canWrite) startAdding();
// Before anything else is fetched, so that no change falls between the two.
await overview.reload();
fill($("gate"));
$("gate").hidden = true;
$("app").hidden = false;
watch(draw);
announce();
poll();
