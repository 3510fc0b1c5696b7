// Numbers, times and names in words.

/** count(2, "table") is "2 tables". */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const shortId = (id) => id.slice(0, 8);

export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function ago(ms) {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 5) return "just now";
  if (seconds < 60) return `${seconds} s ago`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ago`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)} h ago`;
  return `${Math.floor(seconds / 86400)} days ago`;
}

export const dateTime = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });

export const timeOfDay = (time) => new Date(time).toLocaleTimeString();

/** For a target or an endpoint, whose name is unknown until Fabric has been asked. */
export function placeName(place) {
  const id = place.item_id ?? place.sql_endpoint_id;
  return place.name ?? (id ? shortId(id) : "Unresolved target");
}

/** "MirroredDatabase" becomes "Mirrored Database". */
export const placeKind = (place) =>
  (place.item_type ?? "SQL endpoint").replace(/([a-zL])([A-Z][a-z])/g, "$1 $2");

/** The first two of `names`, and how many of `total` that leaves. */
export function someOf(names, total = names.length) {
  const shown = names.slice(0, 2);
  return shown.join(", ") + (total > shown.length ? ` +${total - shown.length}` : "");
}

export const jobName = (job) => someOf(job.targets.map(placeName), job.summary.targets);

const STAGES = {
  resolving: "Looking up the endpoint",
  preparing: "Preparing",
  waiting: "Waiting for its turn",
  refreshing: "Fabric is refreshing",
  verifying: "Verifying",
};

/** What an unfinished target is doing, and what last got in its way. */
export function activity(target) {
  const fault = target.refreshes.at(-1)?.fault;
  const cause = fault ? ` after ${fault.code ?? "a fault"}` : "";
  return (STAGES[target.stage] ?? "In progress") + cause;
}

/** A fault's code and message, which often holds the code already. */
export const remark = ({ code, message }) =>
  message?.includes(code) ? message : [code, message].filter(Boolean).join(": ");

/** "1 failed, 2 refreshed" */
export function tally(summary) {
  const outcomes =
    ["failed", "missing", "stale", "unverified", "refreshed", "unchanged", "ignored"];
  return outcomes.filter((name) => summary[name]).map((name) => `${summary[name]} ${name}`)
    .join(", ");
}
