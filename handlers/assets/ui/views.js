// What each view reads, and how it shows that. route.js says which one is open.

import { byId, patch } from "./dom.js";
import { endpointView } from "./endpoint.js";
import { endpointsView } from "./endpoints.js";
import { showChoices } from "./filters.js";
import { jobView } from "./job.js";
import { loadEndpoint, loadJob, loadPage } from "./load.js";
import { jobName, placeName } from "./names.js";
import { empty } from "./parts.js";
import { summaryView } from "./summary.js";

/**
 * Each is named like its element. `load` gets the route with its `cursors`, and the view's reading
 * before. A reading with a `page` has the list of jobs below it. `show` gets no reading until the
 * first has come. `name` is for the tab's title.
 */
export const VIEWS = {
  overview: {
    load: async ({ filters, cursors }) => ({ page: await loadPage(filters, cursors) }),
    show(reading, { facts, health, verdict, filters }) {
      patch(byId("summary"), summaryView(facts, health, verdict));
      patch(byId("endpoints"), endpointsView(health, filters));
      showChoices(health.endpoints);
    },
    name: () => null,
  },
  endpoint: {
    async load({ id, filters, cursors }, before) {
      const found = await loadEndpoint(id, before);
      return found && { ...found, page: await loadPage({ ...filters, item: id }, cursors) };
    },
    show(reading, context) {
      const missing = empty("No such endpoint",
        "It may have been deleted or forgotten, or lie outside your workspaces.");
      patch(byId("endpoint"),
        reading && (reading.endpoint ? endpointView(reading, context) : missing));
    },
    name: ({ endpoint }) => endpoint && placeName(endpoint),
  },
  job: {
    load: async ({ id }, before) => ({ job: await loadJob(id, before?.job) }),
    show(reading, context) {
      const missing = empty("No such job", "It may have expired, or belong to another caller.");
      patch(byId("job"), reading && (reading.job ? jobView(reading, context) : missing));
    },
    name: ({ job }) => job && jobName(job),
  },
};
