// Modal forms. The browser's <dialog> keeps the focus inside, and gives it back afterwards.

import { h } from "./dom.js";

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
    }
    button.ariaDisabled = isBusy = false;
  });
}

/** Without `action` it only informs. `aside` is a button set apart from the others. */
export function openDialog({ title, body, verb, action, isDangerous = false, aside, dismiss }) {
  const fault = h("p.fault", { role: "alert" });
  const close = () => dialog.close();
  const buttons = [
    h("button", { type: "button", onclick: close, autofocus: isDangerous }, dismiss ?? (action ? "Cancel" : "Close")),
    action && h(isDangerous ? "button.danger" : "button.primary", { type: "submit" }, verb),
  ];
  const form = h("form.form", null, h("h2", null, title), body, fault, h("div.actions", null, aside, buttons));
  const role = isDangerous ? "alertdialog" : null;
  const dialog = h("dialog", { role, "aria-label": title, onclose: () => dialog.remove() }, form);
  if (action) whenSent(form, fault, (values) => action(values).then(close));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
