// The URL's fragment says which view is open, and holds its filters.

/** Each is named like its parameter of GET /jobs. */
export const FILTERS = ["item", "workspace_id", "status", "label", "since", "until"];

/** How many `days` an endpoint's history may show. The first is the default. */
export const HISTORY_DAYS = [2, 7, 90];

/** `view` is "job", "endpoint", "watch" or "overview". All but the last have an `id`. */
export function route(fragment = location.hash) {
  const given = new URLSearchParams(fragment.slice(1));
  const view = ["job", "endpoint", "watch"].find((name) => given.get(name)) ?? "overview";
  const filters = [...given].filter(([name, value]) => FILTERS.includes(name) && value);
  return {
    view,
    id: view === "watch" ? given.get(view) : given.get(view)?.toLowerCase() ?? null,
    filters: Object.fromEntries(filters),
    days: HISTORY_DAYS.find((days) => days === Number(given.get("days"))),
  };
}

/** Empty members are left out. Slashes and colons stay readable. */
export function fragmentOf(members) {
  const query = new URLSearchParams(Object.entries(members).filter(([, value]) => value));
  return `#${query}`.replace(/%2F|%3A/g, decodeURIComponent);
}

/** The list of jobs that is open, or else the overview's, with these changes to its filters. */
export function fragmentWith(changes) {
  const { view, id, filters, days } = route();
  return fragmentOf({ endpoint: view === "endpoint" && id, days, ...filters, ...changes });
}
