/* Names as people type them: with accents in either of Unicode's forms, or misspelt. */
#pragma once
#include "lakesync/base/text.h"

/* With each accented letter as one character (NFC). Plain ASCII is given back as it is. */
const char *name_compose(struct arena *arena, const char *name);
/* The same name in its other form: composed, or decomposed (NFD) if it is composed already. NULL
 * if it has only one. */
const char *name_other_form(struct arena *arena, const char *name);

/* The candidates that are nearest to `name`, once each, and at most eleven. Empty if even those are
 * too far for a slip of the keys. */
struct texts names_nearest(struct arena *arena, const struct texts *candidates, const char *name);
/* `; did you mean "a", "b" or "c"?`, to end a message. It shows ten at most, and is "" for none. */
const char *names_suggest(struct arena *arena, const struct texts *names);
