// Signing in and out. The key is traded for a cookie that scripts cannot read, and is kept nowhere.

import { request } from "./api.js";
import { field, openDialog, whenSent } from "./dialog.js";
import { $, failure, fill, h } from "./dom.js";

/** Resolves with who the user is, once that is known. */
export async function identify() {
  for (;;) {
    try {
      const standing = await request("GET", "session");
      return standing.role ? standing : await signIn();
    } catch (error) {
      await new Promise((retry) => fill($("gate"), failure("The library cannot be opened", error, retry)));
    }
  }
}

export function signIn(reason = "This library needs a key.") {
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
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill($("gate"), form);
  $("gate").hidden = false;
  $("app").hidden = true;
  key.focus();
  return new Promise((done) => whenSent(form, fault, async (values) => done(await request("POST", "session", values))));
}

export function showAccount({ name, workspace, role }) {
  const facts = Object.entries({ Key: name, Workspace: workspace, Role: role });
  openDialog({
    title: "Account",
    body: h("dl.facts", null, facts.map(([term, value]) => [h("dt", null, term), h("dd", null, value)])),
    verb: "Sign out",
    dismiss: "Close",
    action: () => request("DELETE", "session").then(() => location.assign(location.pathname)),
  });
}
