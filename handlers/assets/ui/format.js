// Numbers, times and states in words.

/** count(2, "table") is "2 tables". */
export const count = (n, noun, plural = `${noun}s`) =>
  `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;

export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Whole seconds, without a last unit that is zero: "5 min", "1 min 30 s". */
export const period = (seconds) => duration(seconds * 1000).replace(/\.0| 0 \w+$/, "");

/** Rounded up, so that an upper bound stays one. */
export function atMost(ms) {
  const seconds = Math.max(1, Math.ceil(ms / 1000));
  if (seconds > 48 * 3600) return `${Math.ceil(seconds / 86400)} days`;
  return period(seconds < 60 ? seconds : Math.ceil(seconds / 60) * 60);
}

/** A duration in its largest unit alone. */
export function roughly(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86400)} days`;
}

export const ago = (ms) => (ms < 5000 ? "just now" : `${roughly(ms)} ago`);

const offsetMinutes = (time) => -new Date(time).getTimezoneOffset();

/** "2026-12-25 09:00:00", in the reader's zone. */
export const localTime = (time) =>
  new Date(new Date(time).getTime() + offsetMinutes(time) * 60_000)
    .toISOString().slice(0, 19).replace("T", " ");

/** "UTC" or "UTC+01:00" */
export function zone(time) {
  const minutes = offsetMinutes(time);
  const size = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return minutes ? `UTC${minutes < 0 ? "-" : "+"}${size}` : "UTC";
}

export const dateTime = (time) => `${localTime(time)} ${zone(time)}`;

export const timeOfDay = (time) => localTime(time).slice(11);

/** Turns a time as the page writes it, or its first parts, into UTC. Null for anything else. */
export function parseTime(text) {
  const match =
    /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d)?))?( UTC([+-]\d\d:\d\d)?)?$/.exec(text);
  if (!match) return null;
  const [, date, time = "00:00", hasZone, offset = "Z"] = match;
  return new Date(`${date}T${time}${hasZone ? offset : ""}`).toJSON()?.replace(".000", "") ?? null;
}

/** The first two of `names`, and how many of `total` that leaves. */
export function someOf(names, total = names.length) {
  const shown = names.slice(0, 2);
  return shown.join(", ") + (total > shown.length ? ` +${total - shown.length}` : "");
}

const WAITS = {
  look_up: "Looking up the endpoint",
  onelake: "Waiting for OneLake",
  sql: "Waiting for the SQL endpoint",
  refresh: "Fabric is refreshing",
  earlier_refresh: "Waiting for an earlier refresh",
  lock: "Waiting for another tool’s lock",
  workspace_limit: "Waiting for a free slot in its workspace",
  quota: "Waiting for quota",
  retry: "Waiting to try again",
};

/** What an unfinished target waits for, and what last got in its way. */
export function activity({ waiting_for, stage, refreshes }) {
  const isUnsent = waiting_for?.reason === "refresh" && stage !== "refreshing";
  const text = isUnsent ? "Waiting for its turn" : WAITS[waiting_for?.reason] ?? "In progress";
  const fault = refreshes.at(-1)?.fault;
  return fault ? `${text} after ${fault.code ?? "a fault"}` : text;
}

/** A fault's code and message, which often holds the code already. */
export const remark = ({ code, message }) =>
  message?.includes(code) ? message : [code, message].filter(Boolean).join(": ");

/** A message for a line that has the `name` already. The view behind that line has all of it. */
export const shorten = (message, name) =>
  (message.startsWith(`${name}: `) ? message.slice(name.length + 2) : message)
    .replace(/ \(request id [\w-]+\)/, "");

/** "1 failed, 2 refreshed" */
export function tally(summary) {
  const outcomes =
    ["failed", "missing", "stale", "unverified", "refreshed", "unchanged", "ignored"];
  return outcomes.filter((name) => summary[name]).map((name) => `${summary[name]} ${name}`)
    .join(", ");
}
