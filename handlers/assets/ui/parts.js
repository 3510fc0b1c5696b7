// The small pieces that several views share.

import { now } from "./api.js";
import { h } from "./dom.js";
import { ago, atMost, capitalize, dateTime, roughly } from "./format.js";
import { fragmentOf, fragmentWith } from "./route.js";

const TONES = {
  good: ["succeeded", "healthy", "refreshed", "synced", "watching"],
  bad: ["failed", "failing", "missing", "stale", "unverified"],
  warn: ["stuck", "late", "unknown", "cannot_look"],
  busy: ["running", "syncing", "checking"],
};

// Each tone has a shape too, for readers who cannot tell the colours apart.
const ICONS = {
  good: "M3.5 8.5l3 3 6-7",
  bad: "M4.5 4.5l7 7m0-7l-7 7",
  warn: "M8 3.5v5.5m0 3.4v.1",
  busy: "M13 8a5 5 0 1 1-5-5",
  plain: "M4.5 8h7",
};

const unfolded = new Set();

export const toneOf = (state) =>
  Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "plain";

export const icon = (tone) =>
  h(`svg.icon.${tone}`, { viewBox: "0 0 16 16", "aria-hidden": "true" },
    h("path", { d: ICONS[tone] }));

export const badge = (state, tone = toneOf(state)) =>
  h(`span.badge.${tone}`, icon(tone), capitalize(state).replace("_", " "));

export const when = (time, words = ago) =>
  h("time", { datetime: time, title: dateTime(time) }, words(now() - Date.parse(time)));

/** " for 5 min", or nothing if the start is not known. */
export const lasting = (since) => since && [" for ", when(since, roughly)];

/** How far something is behind, or was at `atMs`. */
export const lag = (since, atMs = now()) =>
  h("time.lag", { datetime: since, title: `Since ${dateTime(since)}` },
    `up to ${atMost(atMs - Date.parse(since))} behind`);

export const LAG_MEANING = "Lag is the age of the oldest change that no sync has covered. " +
  "Without SQL it is an upper bound: Fabric’s own sync may have been there first.";

export const lagNote = () => h("p.note", { "data-key": "lag" }, LAG_MEANING);

/** The time itself, and how long ago that is. */
export const exactly = (time) => [dateTime(time), h("span.muted", " · ", when(time))];

export const jobLink = ({ id }, ...children) => h("a", { href: fragmentOf({ job: id }) }, children);

export const endpointLink = ({ sql_endpoint_id }, ...children) =>
  h("a", { href: fragmentOf({ endpoint: sql_endpoint_id }) }, children);

export const watchLink = (name) => h("a", { href: fragmentOf({ watch: name }) }, name);

/** Each leads to the jobs that have it. */
export const labels = (job) =>
  Object.entries(job.labels).map(([name, value]) =>
    h("a.label", { href: fragmentWith({ label: `${name}:${value}` }), title: `${name}: ${value}` },
      h("span.muted", `${name}:`), " ", value));

export const action = (name, text, attributes) =>
  h("button", { "data-action": name, "data-key": name, ...attributes }, text);

/** The top of a view. */
export const title = (name, badges, subtitle, actions) =>
  h("div.title",
    h("div",
      h("div.line", h("h1", name), h("span", { role: "status" }, badges)),
      h("p.muted", {}, subtitle)),
    h("div.buttons", {}, actions));

export const panel = (name, note, ...content) =>
  h("section.panel.card", { "data-key": name }, h("h2", name, h("span.muted", {}, note)), content);

export const requestView = (key, request) =>
  request && h("details.panel.card", { "data-key": key },
    h("summary", "Request"), h("pre", JSON.stringify(request, null, 2)));

/** An entry of a `dl`, unless it has no value. */
export const fact = (term, value) =>
  value ? h("div", { "data-key": term }, h("dt", term), h("dd", {}, value)) : null;

export const ids = (place) =>
  [
    ["Workspace", place.workspace_id],
    ["Item", place.item_id],
    ["SQL endpoint", place.sql_endpoint_id],
    ["Tenant", place.tenant_id],
  ].map(([term, id]) => fact(term, id && h("code", id)));

export const empty = (title, ...text) => h("div.empty", h("strong", title), h("p", {}, text));

/** An error or a warning of the API. */
export const problem = ({ code, message, hint }, tone = "bad") =>
  h(`div.problem.${tone}`,
    code ? h("code", code) : null,
    h("p", {}, message),
    hint ? h("p.hint", h("strong", "What to do: "), hint) : null);

/** A table whose cells are styled by `kind`. Each row is a `tr`. */
export const table = (kind, headings, rows) =>
  h(`table.${kind}`,
    h("thead", h("tr", headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", rows));

/** The first `limit` items, and a button for the rest. `name` remembers the reader's choice. */
export function fold(name, items, limit) {
  if (items.length <= limit) return [items, null];
  const open = unfolded.has(name);
  const button = h("button.more", { "data-action": "fold", "data-name": name },
    open ? "Show fewer" : `Show all ${items.length}`);
  return [open ? items : items.slice(0, limit), button];
}

export function toggleFold(name) {
  if (!unfolded.delete(name)) unfolded.add(name);
}
