// The grid's order and filters, as the URL holds them.

import { go, param } from "./address.js";

export const NO_FILTERS = { status: null, only: null, where: null, having: null };

export const conditions = () => param("where")?.split("\n") ?? [];

export const partsOf = (condition) => /^(\w*)([<>!]=|[<>=~])?(.*)$/s.exec(condition).slice(1);

export const sortInUrl = () => ({ field: param("sort")?.replace(/^-/, "").replace(/^filename$/, "") || null, isDescending: Boolean(param("sort")?.startsWith("-")) });

/** As the server takes it. */
export function queryInUrl() {
  const { field: sort, isDescending } = sortInUrl();
  return { collection: param("grid"), sort, descending: isDescending, status: param("status"), field: param("only"), where: conditions(), text: param("having") };
}

/** A second time, it turns the order round. */
export function sortBy(name) {
  const { field: sorted, isDescending } = sortInUrl();
  go({ sort: sorted === name && !isDescending ? `-${name ?? "filename"}` : name }, { replace: true });
}

/** The changes to the URL after which it does not name this field. */
export function withoutField(name) {
  const where = conditions().filter((condition) => partsOf(condition)[0] !== name);
  return { where: where.join("\n"), ...(param("only") === name && { only: null }), ...(sortInUrl().field === name && { sort: null }) };
}
