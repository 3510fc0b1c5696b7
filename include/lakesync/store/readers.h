/* The connections on which reads run, beside the writer's. */
#pragma once
#include "lakesync/store/driver.h"

struct readers;

MUST_USE struct readers *readers_new(const struct driver *driver,
                                     const struct store_settings *settings);
void readers_free(struct readers *readers);

/* A shared database gets only a few connections, so this may wait some seconds for one. */
MUST_USE struct connection *readers_take(struct readers *readers, struct error *err);
void readers_return(struct readers *readers, struct connection *reader);
