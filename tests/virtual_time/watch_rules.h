/* A watch, and the rules about what it shows, checked against the store every few seconds:
 *
 * - A look that saw every table shows a lag from no later than the oldest change before it that is
 *   not covered (coverage.h).
 * - An endpoint is not healthy once such a change, or a log that is denied, has lasted for longer
 *   than the watch allows and needs to notice.
 * - Some time after the faults have ended, the watch has covered every change that can be synced.
 */
#pragma once
#include "service.h"

/* Sets a watch of a random shape in the next minutes, and deletes it at `until_ms`. */
void watch_rules_start(struct service *service, int64_t until_ms);
