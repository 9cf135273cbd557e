// Part of the page itself, so that it cannot fail to arrive. It sets the theme before the first paint, or a dark page
// would flash white, and it watches over the loading of all the rest.
{
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  try {
    if (localStorage.postilTheme) root.dataset.theme = localStorage.postilTheme;
  } catch {
    // Storage is switched off, so a choice lasts for this page only.
  }
  // A busy gateway turns requests away, so a script, style sheet or picture that fails is asked for again.
  const PAUSES_MS = [250, 500, 1000, 2000, 4000];
  const failures = new WeakMap();
  const giveUp = () => {
    const state = document.querySelector("#gate .state");
    if (!state) return;
    const again = Object.assign(document.createElement("button"), { textContent: "Reload" });
    again.onclick = () => location.reload();
    state.role = "alert";
    state.replaceChildren("The viewer did not load completely.", again);
  };
  const rules = { createScriptURL: (url) => url };
  const policy = window.trustedTypes?.createPolicy("opening", rules) ?? rules;
  const askAgain = (element) => {
    if (element.tagName === "IMG") return Object.assign(element, { src: element.src });
    // A script runs once at most, and so does its clone.
    const isScript = element.tagName === "SCRIPT";
    const copy = isScript ? document.createElement("script") : element.cloneNode();
    if (isScript) Object.assign(copy, { nonce: element.nonce, src: policy.createScriptURL(element.src) });
    element.replaceWith(copy);
    return copy;
  };
  const retry = (event) => {
    const element = event.target;
    if (!element.matches?.("script, link[rel=stylesheet], img")) return;
    const count = failures.get(element) ?? 0;
    if (count >= PAUSES_MS.length) return element.tagName === "IMG" || giveUp();
    // The element's own handlers hear only of the last failure.
    event.stopPropagation();
    setTimeout(() => element.isConnected && failures.set(askAgain(element), count + 1), PAUSES_MS[count] * (0.5 + Math.random()));
  };
  addEventListener("error", retry, true);
  addEventListener("click", (event) => {
    if (!event.target.closest?.("#theme")) return;
    const chosen = (root.dataset.theme || system()) === "dark" ? "light" : "dark";
    // Choosing the system's own theme goes back to following the system.
    root.dataset.theme = chosen === system() ? "" : chosen;
    try {
      localStorage.postilTheme = root.dataset.theme;
    } catch {
      // As above.
    }
  });
}
