/* One seed's story: a small tenant, a few troubled minutes, and then calm. */
#pragma once
#include "ledger.h"

/* Plays it to the end, checking the rules after every event. */
struct ledger *scenario_play(struct world *world);
