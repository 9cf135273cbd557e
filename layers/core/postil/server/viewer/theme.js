// Not a module: it has to run before the first paint, or a dark page would flash white.
{
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  try {
    if (localStorage.postilTheme) root.dataset.theme = localStorage.postilTheme;
  } catch {
    // Storage is switched off, so a choice lasts for this page only.
  }
  // A module that does not arrive stops them all, so only this script can say so.
  const giveUp = ({ target }) => {
    const state = target.tagName === "SCRIPT" && document.querySelector("#gate .state");
    if (!state) return;
    const again = Object.assign(document.createElement("button"), { textContent: "Reload" });
    again.onclick = () => location.reload();
    state.role = "alert";
    state.replaceChildren("The viewer did not load completely.", again);
  };
  addEventListener("error", giveUp, true);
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
