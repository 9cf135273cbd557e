// Building blocks. Strings become text nodes, so what users wrote is never parsed as markup.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.hit", {href, onclick}, "text")`. Attributes and children that are null or false are left out. */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (value == null || (value === false && !key.startsWith("aria-"))) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else element.setAttribute(key, value === true && !key.startsWith("aria-") ? "" : value);
  }
  element.classList.add(...classes.filter(Boolean));
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** As `fill`. If the focus was inside, it goes to the new element with the same `data-key`. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, ...children);
  if (key) keyed(element, key)?.focus({ preventScroll: true });
}

export const keyed = (element, key) => element.querySelector(`[data-key="${CSS.escape(key)}"]`);

/** A `<select>` of `[value, label]` pairs. */
export function choice(options, chosen, attributes) {
  return h("select", attributes, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

/** Whether a key press belongs to a field or a dialog, and so is no shortcut. */
export const isTyping = ({ target }) => Boolean(target.closest?.("input, textarea, select, dialog"));

const rules = { createHTML: (html) => html };
const sanitised = window.trustedTypes?.createPolicy("sanitised", rules) ?? rules;

/** The one way in for markup, and only for what the server has sanitised. The page's policy bars every other. */
export function fromServer(html) {
  const element = h("div");
  element.innerHTML = sanitised.createHTML(html);
  return element;
}

const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18z";
const ICONS = {
  alert: "M12 4L3 19.5h18zM12 10v4M12 16.8v.1",
  arrow: "M6 5v6a3 3 0 0 0 3 3h10M15 10l4 4-4 4",
  check: `${RING}M8.2 12.4l2.6 2.6 5-5.6`,
  close: "M6 6l12 12M18 6L6 18",
  contrast: `${RING}M12 3v18M12 8l4-4M12 13l7-7M12 18l8.5-8.5`,
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  down: "M5 9l7 7 7-7",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  entry: "M4 6h15M4 12h9M4 18h7M18 13v8M14 17h8",
  file: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h4",
  grid: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
  history: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5",
  info: `${RING}M12 11v5.5M12 7.7v.1`,
  left: "M15 5l-7 7 7 7",
  link: "M10 14l4-4M11 7l1.5-1.5a4.2 4.2 0 0 1 6 6L17 13M13 17l-1.5 1.5a4.2 4.2 0 0 1-6-6L7 11",
  menu: "M4 6h16M4 12h16M4 18h16",
  minus: "M6 12h12",
  more: "M12 5.5v.6M12 11.7v.6M12 17.9v.6",
  pencil: "M4 20l1-4.5L16 4.5 19.5 8 8.5 19zM13.5 7l3.5 3.5",
  plus: "M6 12h12M12 6v12",
  right: "M9 5l7 7-7 7",
  ring: "M12 7a5 5 0 1 0 0 10a5 5 0 0 0 0-10z",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  sliders: "M4 7h16M7 12h10M10 17h4",
  summary: "M4 5h16v11h-9l-4 4v-4H4zM8 9h8M8 12.3h5",
  tick: "M5 12.5l4.5 4.5L19 7",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13M10.3 11v5M13.7 11v5",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  unfold: "M8 9l4-4 4 4M8 15l4 4 4-4",
  up: "M5 15l7-7 7 7",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 20h14",
  user: "M12 4a4 4 0 1 0 0 8a4 4 0 0 0 0-8zM4.5 20.5c1-7 14-7 15 0",
};

export function icon(name, tone = "") {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", `icon ${tone}`);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name, label, onclick, attributes = { class: "square" }) {
  return h("button.quiet", { type: "button", "aria-label": label, title: label, onclick, ...attributes }, icon(name));
}

export const loading = (text) => h("div.state", { role: "status" }, h("span.spinner"), h("p", null, text));

export const empty = (name, title, ...rest) => h("div.state", null, icon(name), h("h2", null, title), rest);

export function failure(title, error, retry, ...rest) {
  const again = retry && h("button", { onclick: retry }, "Try again");
  return h("div.state", { role: "alert" }, icon("alert"), h("h2", null, title), h("p", null, error.message), again, rest);
}

export function toast(text) {
  const note = h("p", null, text);
  $("toasts").append(note);
  setTimeout(() => note.remove(), 3000 + 40 * text.length);
}

export function download(href) {
  h("a", { href, download: true }).click();
}

/** The text, with what the pattern matches marked. The pattern has one group, around all of it. */
export function marked(text, pattern) {
  return pattern ? text.split(pattern).map((piece, place) => (place % 2 ? h("mark", null, piece) : piece)) : text;
}

/** Calls `draw` only when `value` has changed, so that polling takes neither the focus nor a click. */
export function onChange(draw) {
  let last;
  return (value) => {
    const now = JSON.stringify(value);
    if (now !== last) {
      last = now;
      draw(value);
    }
  };
}
