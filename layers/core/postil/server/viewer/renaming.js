// The dialogs that rename and remove a category. Its name means the same in every document, so they change them all.

import { request, tool } from "./api.js";
import { field, openDialog } from "./dialog.js";
import { h, toast } from "./dom.js";
import { catchUp } from "./library.js";
import { count } from "./words.js";

export const NAME_CHARS = 100;

/** The server does as much as fits in one request. */
async function untilDone(method, path, body) {
  while (!(await request(method, path, body)).is_done);
  await catchUp();
}

/** `after` gets the new label, or null if the category was removed. */
export function editCategory({ name, label }, after) {
  const typed = h("input", { name: "label", value: label, required: true, maxlength: NAME_CHARS, autocomplete: "off", dir: "auto" });
  const afterRemoval = () => {
    dialog.close();
    after(null);
  };
  const dialog = openDialog({
    title: "Rename the category",
    body: field("Its name", typed, "In every document that has it"),
    verb: "Rename",
    aside: h("button.quiet.apart", { type: "button", onclick: () => removeCategory({ name, label }, afterRemoval) }, "Remove"),
    action: () => untilDone("PATCH", "library/categories", { category: name, label: typed.value }),
    after: () => after(typed.value.trim()),
  });
  typed.select();
}

async function usesOf(category) {
  try {
    return (await tool("list_annotations", { collection: "*", category })).total;
  } catch (error) {
    // The server does not know a category that was never saved.
    if (error.code === "invalid_argument") return 0;
    throw error;
  }
}

async function removeCategory({ name, label }, after) {
  const uses = await usesOf(name).catch((error) => toast(error.message));
  if (uses === undefined) return;
  const loss = `It is taken off ${count(uses, "annotation")} in the whole library, for good. Their other labels, notes and tags stay.`;
  openDialog({
    title: `Remove ${label}?`,
    body: h("p", null, uses ? loss : "No annotation has it."),
    verb: "Remove",
    isDangerous: true,
    action: () => untilDone("DELETE", `library/categories?${new URLSearchParams({ category: name })}`),
    after,
  });
}
