// What workspaces, endpoints, jobs and watches are called. A place is an endpoint or a target.

import { someOf } from "./format.js";

let workspaceNames = new Map();
let itemNames = new Map();

const shortId = (id) => id?.slice(0, 8);

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** A place may lack its workspace's name though an endpoint beside it has it. */
export function learnNames(endpoints) {
  workspaceNames = new Map(endpoints.filter((each) => each.workspace_name)
    .map((each) => [each.workspace_id, each.workspace_name]));
  itemNames = new Map(endpoints.flatMap(({ item_id, sql_endpoint_id, name }) =>
    [[item_id, name], [sql_endpoint_id, name]]));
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

/** What a watch covers. Its request may have only ids, so endpoints give the names they can. */
export function watchTargets({ request }) {
  const nameOf = ({ workspace, lakehouse, item = lakehouse, sql_endpoint }) => {
    const given = item ?? sql_endpoint;
    return `${workspaceNames.get(workspace) ?? workspace}/${itemNames.get(given) ?? given}`;
  };
  return request ? someOf((request.targets ?? [request]).map(nameOf)) : "unknown targets";
}

/** Begins with the targets that failed. */
export function jobName({ targets, summary }) {
  const failedFirst = [...targets].sort((a, b) => Boolean(b.error) - Boolean(a.error));
  return someOf(failedFirst.map(placeName), summary.targets);
}
