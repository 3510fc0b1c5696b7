// The URL's fragment says which view is open, and holds its filters.

/** Each is named like its parameter of GET /jobs. */
export const FILTERS = ["item", "workspace_id", "status", "label", "since", "until"];

/** `view` is "job", "endpoint" or "overview". The first two have an `id`. */
export function route(fragment = location.hash) {
  const given = new URLSearchParams(fragment.slice(1));
  const view = ["job", "endpoint"].find((name) => given.get(name)) ?? "overview";
  const filters = [...given].filter(([name, value]) => FILTERS.includes(name) && value);
  return { view, id: given.get(view)?.toLowerCase() ?? null, filters: Object.fromEntries(filters) };
}

/** Empty members are left out. Slashes and colons stay readable. */
export function fragmentOf(members) {
  const query = new URLSearchParams(Object.entries(members).filter(([, value]) => value));
  return `#${query}`.replace(/%2F|%3A/g, decodeURIComponent);
}

/** The list of jobs that is open, or else the overview's, with these changes to its filters. */
export function fragmentWith(changes) {
  const { view, id, filters } = route();
  return fragmentOf({ endpoint: view === "endpoint" && id, ...filters, ...changes });
}
