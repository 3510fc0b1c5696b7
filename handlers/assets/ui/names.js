// What workspaces, endpoints and jobs are called. A place is an endpoint or a job's target.

import { someOf } from "./format.js";

let workspaceNames = new Map();

const shortId = (id) => id?.slice(0, 8);

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** A place may lack its workspace's name though an endpoint beside it has it. */
export function learnWorkspaceNames(endpoints) {
  workspaceNames = new Map(endpoints.filter((each) => each.workspace_name)
    .map((each) => [each.workspace_id, each.workspace_name]));
}

export const workspaceName = ({ workspace_name, workspace_id }) =>
  workspace_name ?? workspaceNames.get(workspace_id) ?? shortId(workspace_id);

export const itemName = ({ name, item_id, sql_endpoint_id }) =>
  name ?? shortId(item_id ?? sql_endpoint_id) ?? "Unresolved target";

/** "prod/gold" */
export const placeName = (place) =>
  [workspaceName(place), itemName(place)].filter(Boolean).join("/");

/** "MirroredDatabase" becomes "Mirrored Database". */
export const placeKind = (place) =>
  (place.item_type ?? "SQL endpoint").replace(/([a-zL])([A-Z][a-z])/g, "$1 $2");

/** Begins with the targets that failed. */
export function jobName({ targets, summary }) {
  const failedFirst = [...targets].sort((a, b) => Boolean(b.error) - Boolean(a.error));
  return someOf(failedFirst.map(placeName), summary.targets);
}
