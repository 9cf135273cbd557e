// Modal forms. The browser's <dialog> keeps the focus inside, and gives it back afterwards.

import { $, h } from "./dom.js";

export const field = (label, control, help) =>
  h("label", null, h("span", null, label, help && h("small", null, ` ${help}`)), control);

/** Runs `action` when the form is sent. If it fails, the reason shows in `fault` and what was typed stays. */
export function whenSent(form, fault, action) {
  let isBusy = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isBusy) return;
    const button = form.querySelector("[type=submit]");
    button.ariaDisabled = isBusy = true;
    fault.textContent = "";
    try {
      await action(Object.fromEntries(new FormData(form)));
    } catch (error) {
      fault.textContent = error.message;
      (form.querySelector(".theirs") ?? fault).scrollIntoView({ block: "nearest" });
    }
    button.ariaDisabled = isBusy = false;
  });
}

/**
 * Without `action` it only informs. `aside` is a button set apart from the others. `look` is a class for the dialog.
 * `after` is called once the action has succeeded and the dialog has closed, which is when the focus can be placed.
 */
export function openDialog({ title, body, verb, action, after, isDangerous = false, aside, dismiss, look }) {
  const fault = h("p.fault", { role: "alert" });
  const close = () => dialog.close();
  const buttons = [
    h("button", { type: "button", onclick: close, autofocus: isDangerous }, dismiss ?? (action ? "Cancel" : "Close")),
    action && h(isDangerous ? "button.danger" : "button.primary", { type: "submit" }, verb),
  ];
  const footer = h("div.form-end", null, fault, h("div.actions", null, aside, buttons));
  const form = h("form.form", null, h("h2", null, title), body, footer);
  const role = isDangerous ? "alertdialog" : null;
  const dialog = h("dialog", { role, class: look, "aria-label": title, onclose: () => onClosed(dialog) }, form);
  if (action) {
    whenSent(form, fault, async (values) => {
      const outcome = await action(values);
      close();
      after?.(outcome);
    });
    guardTyping(dialog, form);
  }
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

function onClosed(dialog) {
  dialog.remove();
  // What opened the dialog may be gone by now.
  if (document.activeElement === document.body) focusMain();
}

export function focusMain() {
  ($("main").querySelector(".grid:not([hidden]), .scroller") ?? $("main")).focus({ preventScroll: true });
}

function guardTyping(dialog, form) {
  const written = () => JSON.stringify([...new FormData(form)]);
  const atFirst = written();
  const ask = (event) => {
    if (written() === atFirst) return;
    event.preventDefault();
    openDialog({
      title: "Discard your changes?",
      body: h("p", null, "What you typed has not been saved."),
      verb: "Discard",
      dismiss: "Keep editing",
      isDangerous: true,
      action: () => {},
      after: () => dialog.close(),
    });
  };
  // Browsers let a page refuse only every other `cancel`, so the key is caught itself. A phone's Back sends no key.
  dialog.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && ask(event));
  dialog.addEventListener("cancel", (event) => event.target === dialog && ask(event));
  const warn = (event) => written() !== atFirst && event.preventDefault();
  addEventListener("beforeunload", warn);
  dialog.addEventListener("close", () => removeEventListener("beforeunload", warn));
}
