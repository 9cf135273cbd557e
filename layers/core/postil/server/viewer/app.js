// Starts the viewer, and draws it anew whenever the URL or what it knows changes.

import { announce, linkTo, param, place, watch } from "./address.js";
import { $, failure, fill, h, icon, loading, onChange } from "./dom.js";
import { catchUp, documents, poll, shelf, user } from "./library.js";
import { Reader } from "./reader.js";
import { goToCurrent } from "./revisions.js";
import { drawSearch, results, resultsPage, startSearch } from "./search.js";
import { identify, showAccount, signIn } from "./session.js";
import { shelfPage } from "./shelf.js";
import { drawSidebar, startSidebar, unfoldPlace } from "./sidebar.js";
import { startUploads } from "./uploads.js";

let reader = null;
let panel = "results";

/** An error's message is not among its own properties, and `onChange` has to see it. */
const comparable = (state) => ({ ...state, isLoading: null, error: state.error && { ...state.error, message: state.error.message } });

function replace(container, content) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(container, content);
  if (key) container.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

const drawMain = onChange(([kind, key, state]) => {
  reader = kind === "document" && state.value ? new Reader(state.value) : null;
  const pages = { shelf: shelfPage, results: resultsPage, document: () => reader?.element ?? absent(key, state.error) };
  replace($("main"), pages[kind](state));
  document.title = [kind === "document" ? state.value?.filename : key, "Postil"].filter(Boolean).join(" · ");
});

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

const drawSideResults = onChange(([state]) => replace($("side-results"), state && resultsPage(state)));

function draw({ jump }) {
  if (user.isSignedOut) return;
  const [id, query] = [param("document"), param("q")];
  if (jump && id) unfoldPlace();
  drawSearch();
  drawSidebar();
  if (id) drawMain(["document", id, comparable(documents.need(id))]);
  else if (query) drawMain(["results", query, comparable(results())]);
  else drawMain(["shelf", param("collection"), comparable(shelf())]);
  reader?.follow(jump);

  if (!id) panel = query ? "results" : "contents";
  const hasResults = Boolean(id && query);
  drawSideResults([hasResults && comparable(results()), id, param("start")]);
  $("panels").hidden = !hasResults;
  $("side-results").hidden = !(hasResults && panel === "results");
  $("contents").hidden = !$("side-results").hidden;
  for (const button of $("panels").children) button.ariaPressed = button.dataset.panel === panel;
  if (jump) showDrawer(false);
  // What had the focus may be gone, and a keyboard user would have to start from the top.
  if (jump && !document.activeElement.checkVisibility({ visibilityProperty: true })) $("main").focus();
  if (jump && document.activeElement === document.body) $("main").focus();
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
    ($("main").querySelector(".scroller") ?? $("main")).focus();
  };
  $("brand").onclick = linkTo({ ...place(), q: null, in: null }).onclick;
  $("brand").addEventListener("click", catchUp);
  document.addEventListener("visibilitychange", () => document.hidden || user.isSignedOut || catchUp());
  $("panels").onclick = ({ target }) => {
    panel = target.dataset.panel ?? panel;
    announce();
  };
  $("account").hidden = !standing.authentication_required;
  $("account").onclick = () => showAccount(standing);
  addEventListener("signedout", () => {
    if (user.isSignedOut) return;
    user.isSignedOut = true;
    signIn("Your sign-in has ended, and this library needs a key.").then(() => location.reload());
  });
}

const standing = await identify();
user.canWrite = standing.role !== "read";
startShell(standing);
startSearch();
startSidebar();
if (user.canWrite) startUploads();
fill($("gate"));
$("gate").hidden = true;
$("app").hidden = false;
watch(draw);
announce();
poll();
