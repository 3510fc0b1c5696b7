// Keeps the search fields and the URL alike.

import { byId, h, patch } from "./dom.js";
import { localTime, parseTime } from "./format.js";
import { byName, placeName, workspaceName } from "./names.js";
import { FILTERS, fragmentWith, route } from "./route.js";

const TYPING_PAUSE_MS = 250;

const fields = () => document.querySelectorAll("form[role=search] [name]");
const isTime = (name) => name === "since" || name === "until";

/** What the API takes for what was typed. It explains whatever else is wrong. */
function fromField({ name, value }) {
  const text = value.trim().normalize();
  if (isTime(name)) return parseTime(text) ?? text;
  if (name === "label") return text.replace(text.includes(":") ? /\s*:\s*/ : /\s*=\s*/, ":");
  return text;
}

const toField = (name, value) =>
  isTime(name) && /T.*Z$/.test(value) && Date.parse(value) ? localTime(value) : value;

export function showFilters() {
  const { filters } = route();
  for (const field of fields()) {
    const value = toField(field.name, filters[field.name] ?? "");
    if (field.type === "radio") field.checked = field.value === value;
    else field.value = value;
  }
}

/** Offers the names of these endpoints and of their workspaces. */
export function showChoices(endpoints) {
  const chosen = route().filters.workspace_id ?? "";
  const places = [{ workspace_id: chosen }, ...endpoints].filter((place) => place.workspace_id);
  const workspaces = new Map(places.map((place) => [place.workspace_id, workspaceName(place)]));
  patch(byId("workspaces"), h("option", { value: "" }, "All workspaces"),
    [...workspaces].sort((a, b) => byName(a[1], b[1]))
      .map(([value, name]) => h("option", { value, "data-key": value }, name)));
  if (byId("workspaces").value !== chosen) byId("workspaces").value = chosen;
  const names = endpoints.filter((each) => each.name)
    .map((each) => (each.workspace_name ? placeName(each) : each.name));
  patch(byId("items"), [...new Set(names)].sort(byName).map((value) => h("option", { value })));
}

export const withoutFilters = () =>
  fragmentWith(Object.fromEntries(FILTERS.map((name) => [name, null])));

/** A search replaces the entry in the browser's history, so that Back does not retrace typing. */
export function watchFilters(onChange) {
  let timer;
  const take = (field) =>
    history.replaceState(null, "", fragmentWith({ [field.name]: fromField(field) }));
  for (const form of document.querySelectorAll("form[role=search]")) {
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("change", ({ target }) => {
      take(target);
      onChange();
    });
    // Half a label or half a time would only be refused.
    form.addEventListener("input", ({ target }) => {
      if (target.type !== "search" || (target.name !== "item" && target.value)) return;
      take(target);
      clearTimeout(timer);
      timer = setTimeout(onChange, TYPING_PAUSE_MS);
    });
  }
}
