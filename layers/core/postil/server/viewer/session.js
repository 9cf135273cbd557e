// Signing in and out. The key is traded for a cookie that scripts cannot read, and is kept nowhere.

import { request, whenSignedOut } from "./api.js";
import { clientList } from "./clients.js";
import { field, openDialog, whenSent } from "./dialog.js";
import { $, failure, fill, h } from "./dom.js";

/** Resolves with who the user is, once that is known. */
export async function identify() {
  for (;;) {
    try {
      const standing = await request("GET", "session");
      return keepSignedIn(standing.role ? standing : await signIn($("gate"), "This library needs a key."));
    } catch (error) {
      await new Promise((retry) => fill($("gate"), failure("The library cannot be opened", error, retry)));
    }
  }
}

/** A sign-in that ends is renewed over the page, so that uploads and half-filled forms are still there afterwards. */
function keepSignedIn(standing) {
  let asking = null;
  async function ask() {
    const dialog = h("dialog.gate", { "aria-label": "Sign in", onclose: () => dialog.isConnected && dialog.showModal() });
    document.body.append(dialog);
    dialog.showModal();
    const now = await signIn(dialog, "Your sign-in has ended, and this library needs a key.");
    if (now.workspace !== standing.workspace || (now.role === "read") !== (standing.role === "read")) {
      // Nothing that was meant for one workspace may go on to another.
      location.reload();
      await new Promise(() => {});
    }
    Object.assign(standing, now);
    dialog.close();
    dialog.remove();
    asking = null;
  }
  whenSignedOut(() => (asking ??= ask()));
  return standing;
}

function signIn(container, reason) {
  const fault = h("p.fault", { role: "alert" });
  const key = h("input", { name: "key", type: "password", required: true, autocomplete: "current-password" });
  const form = h(
    "form.form.sign-in",
    null,
    h("img", { src: document.querySelector("link[rel=icon]").href, alt: "" }),
    h("h1", null, "Sign in to Postil"),
    h("p.faint", null, `${reason} Its owner makes one with `, h("code", null, "postil keys create"), "."),
    field("Key", key),
    fault,
    h("button.primary", { type: "submit" }, "Sign in"),
  );
  fill(container, form);
  key.focus();
  return new Promise((done) => whenSent(form, fault, async (values) => done(await request("POST", "session", values))));
}

export function showAccount({ name, workspace, role }) {
  const facts = Object.entries({ Key: name, Workspace: workspace, Role: role });
  openDialog({
    title: "Account",
    body: [h("dl.facts", null, facts.map(([term, value]) => [h("dt", null, term), h("dd", null, value)])), clientList()],
    verb: "Sign out",
    dismiss: "Close",
    action: () => request("DELETE", "session").then(() => location.assign(location.pathname)),
  });
}
