// The URL holds the state, so that links, reloading and the back button all work.

const listeners = [];

export const param = (name) => new URLSearchParams(location.search).get(name) || null;

export const integer = (name) => (/^\d{1,12}$/.test(param(name)) ? Number(param(name)) : null);

export const list = (name) => new Set(param(name)?.split(",") ?? []);

export const placeInUrl = () => ({
  ...Object.fromEntries(["page", "start", "end", "at"].map((name) => [name, integer(name)])),
  asText: param("view") === "text",
});

/** The present URL with these parameters changed. Null, or an empty value, removes one. */
export function href(changes) {
  const parameters = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    const text = value instanceof Set ? [...value].join(",") : String(value ?? "");
    if (text) parameters.set(name, text);
    else parameters.delete(name);
  }
  const query = parameters.toString().replaceAll("%2C", ",");
  return query ? `${location.pathname}?${query}` : location.pathname;
}

const readingOf = (document) => (document === param("document") ? param("reading") : null);

/** The changes that leave the grid, with its order, its filters and its cursor. */
export const NO_GRID = Object.fromEntries(["grid", "sort", "status", "only", "where", "having", "row", "field"].map((name) => [name, null]));

/** The changes that open a place in a document, or with no arguments close it. */
export function place(document = null, { page = null, start = null, end = null, section = null, url, reading } = {}) {
  // Offsets count in one reading of a document. A result's link names it; other places are in the one that is open.
  reading ??= url ? new URL(url, location.href).searchParams.get("reading") : readingOf(document);
  return { document, page, start, end, section, reading, at: null, revised: null, show: null, against: null, ...NO_GRID };
}

/** `jump` says that the user asked for the place, so it is shown again even if the URL is as it was. */
export function go(changes, { replace = false, jump = false } = {}) {
  const target = href(changes);
  const isSame = target === href({});
  if (!isSame && !replace) {
    const listPlace = { top: document.getElementById("main").scrollTop, key: document.activeElement.dataset.key };
    history.replaceState(listPlace, "");
    history.pushState(null, "", target);
  } else if (!isSame) {
    history.replaceState(null, "", target);
  }
  if (!isSame || jump) announce({ jump });
}

/** A real link, so that it can be copied or opened in a new tab. A plain click stays in this page. */
export function linkTo(changes) {
  const refresh = (event) => (event.currentTarget.href = href(changes));
  const onclick = (event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(changes, { jump: true });
  };
  return { href: href(changes), onclick, onpointerdown: refresh, onfocus: refresh };
}

/** The link that cites a passage, as a search hit's `url` does. */
export function citation(document, { page, start, end }) {
  const values = Object.entries({ document, page, start, end, reading: readingOf(document) }).filter(([, value]) => value != null);
  return `${location.origin}${location.pathname}?${new URLSearchParams(values)}`;
}

export const watch = (listener) => listeners.push(listener);

export function announce(event = {}) {
  for (const listener of listeners) listener(event);
}

addEventListener("popstate", ({ state }) => announce({ listPlace: state }));
