#include "lakesync/jobs/connection_string.h"

#include <string.h>

#include "lakesync/base/id.h"

enum { GUID_SIZE = 36, GUID_BYTES = 16, BASE32_GUID_SIZE = 26 };

/* A part that is not given is "". */
struct connection_string {
    const char *server; /* In lower case. */
    const char *database;
};

bool connection_string_is_meant(const char *text)
{
    static const char *const patterns[] = {"*server*=*;*", "*;*server*=*", "*data source*=*",
                                           "jdbc:sqlserver://*", "*-*.data*.fabric.microsoft.com*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (text_matches(patterns[i], text))
            return !text_matches("http*://*", text) && !text_matches("abfs*://*", text);
    return false;
}

/* Reads up to the next semicolon. A value may stand in braces or quotes, where a doubled closing
 * mark is that mark itself. */
static const char *read_value(struct arena *arena, const char **at)
{
    *at += strspn(*at, " ");
    struct buffer value = {.arena = arena};
    if (**at && strchr("{\"'", **at)) {
        int mark = **at == '{' ? '}' : **at;
        for (++*at; **at && (**at != mark || (*at)[1] == mark); *at += **at == mark ? 2 : 1)
            buffer_add(&value, *at, 1);
    } else {
        buffer_add(&value, *at, strcspn(*at, ";"));
    }
    *at += strcspn(*at, ";");
    return text_trim(arena, buffer_text(&value));
}

static struct connection_string read_pairs(struct arena *arena, const char *text)
{
    static const char *const server_keys[] = {"server", "data source", "address", "addr", NULL};
    static const char *const database_keys[] = {"database", "initial catalog", "databaseName",
                                                NULL};
    struct connection_string found = {"", ""};
    for (const char *at = text; *at; at += strspn(at, ";")) {
        size_t size = strcspn(at, "=;");
        const char *key = text_trim(arena, arena_copy(arena, at, size));
        at += size;
        if (*at != '=') { /* A host that stands first, as in JDBC, has no key. */
            found.server = text_or(found.server, text_lower(arena, key));
            continue;
        }
        at++;
        const char *value = read_value(arena, &at);
        if (text_index(server_keys, key) >= 0)
            found.server = text_lower(arena, value);
        if (text_index(database_keys, key) >= 0)
            found.database = value;
    }
    return found;
}

/* Unpadded base32 of the 16 bytes, with the first three fields little-endian. NULL if it is not. */
static const char *decode_guid(struct arena *arena, const char *text)
{
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz234567";
    static const int order[GUID_BYTES] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    if (strspn(text, alphabet) != BASE32_GUID_SIZE)
        return NULL;
    unsigned char bytes[GUID_BYTES] = {0};
    for (int bit = 0; bit < 8 * GUID_BYTES; bit++) {
        unsigned digit = (unsigned)(strchr(alphabet, text[bit / 5]) - alphabet);
        bytes[bit / 8] |= (unsigned char)((digit >> (4 - bit % 5) & 1) << (7 - bit % 8));
    }
    struct buffer guid = {.arena = arena};
    for (int i = 0; i < GUID_BYTES; i++)
        buffer_format(&guid, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[order[i]]);
    return guid.data;
}

bool connection_string_parse(struct arena *arena, const char *text, struct address *out,
                             struct error *err)
{
    struct connection_string given = read_pairs(arena, text);
    /* The host starts with the tenant's id and the workspace's, joined by a hyphen. */
    const char *hyphen =
        text_matches("*-*.data*.*", given.server) ? strchr(given.server, '-') : NULL;
    *out = (struct address){hyphen ? decode_guid(arena, hyphen + 1) : NULL, .kind = KIND_ITEM};
    if (!out->workspace)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "the connection string's server is not a SQL host of Fabric's");
    if (!*given.database)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "a SQL host names only the workspace, so add ;Database=NAME");
    size_t size = strlen(given.database);
    const char *id =
        guid_normalize(arena, given.database + (size > GUID_SIZE ? size - GUID_SIZE : 0));
    /* A SQL database is known to its own host as NAME-ID, and an endpoint also by its id alone. */
    bool is_sql_database = strstr(given.server, ".database.");
    out->item = id && is_sql_database ? id : given.database;
    if (id && size == GUID_SIZE && !is_sql_database)
        out->kind = KIND_SQL_ENDPOINT;
    return true;
}
