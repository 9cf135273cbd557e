// If a control is drawn anew between its press and its release, the click is lost. So what arrives meanwhile waits.

const CLICKABLE = "a, button, label, input, summary, [role=treeitem], [role=row]";
// On a touch screen, the click comes a moment after the finger is lifted.
const CLICK_AFTER_RELEASE_MS = 100;
// A `<select>`'s menu may keep the release from the page, so a choice or a key ends the press too.
const DELAYS_MS = { click: 0, contextmenu: 0, pointercancel: 0, change: 0, keyup: 0, pointerup: CLICK_AFTER_RELEASE_MS };

let press = null;

/** Settles once no link or control is held down. */
export const released = () => press;

addEventListener("pointerdown", ({ target, button }) => {
  if (button || !target.closest?.(CLICKABLE)) return;
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  press = new Promise((resolve) => {
    for (const [kind, delay] of Object.entries(DELAYS_MS)) addEventListener(kind, () => setTimeout(resolve, delay), options);
    addEventListener("pointermove", ({ buttons }) => buttons || setTimeout(resolve, CLICK_AFTER_RELEASE_MS), options);
  }).then(() => listening.abort());
});
