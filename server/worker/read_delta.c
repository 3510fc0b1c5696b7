/* Fetching facts from OneLake: folders, heads, and what the commits changed. */
#include "lakesync/onelake/storage.h"
#include "lakesync/onelake/test_rows.h"
#include "lakesync/tables/delta_freshness.h"
#include "lakesync/worker/find_misplaced.h"
#include "lakesync/worker/read_schemas.h"

enum { SEARCHES_AT_ONCE_MAX = 50 };

struct reading {
    const struct target_work *work;
    struct arena *arena;
    struct table_set *tables;
    struct delta_reader reader;
};

static void begin(struct reading *self, const struct target_work *work)
{
    *self = (struct reading){work, work->step->arena, &work->target->tables};
    delta_reader_open(&self->reader, work);
}

bool cannot_verify(struct error *err)
{
    if (!fault_is_temporary(err)) {
        err->was_credential = err->was_credential || err->code == ERROR_CREDENTIAL_REJECTED;
        err->code = ERROR_VERIFICATION_FAILED;
        err->fault = FAULT_LASTING;
    }
    error_prefix(err, "the check could not run");
    return false;
}

static bool find_folders(struct reading *self, enum table_growth growth, struct folder_listing *out,
                         struct error *err)
{
    if (!delta_reader_list(&self->reader, self->tables->layout.schemas, out, err))
        return false;
    table_set_take_folders(self->arena, self->tables, &out->folders,
                           out->troubles.count > 0 ? out->troubles.items[0] : NULL, growth);
    EACH(table, self->tables) {
        struct delta_fact *delta = &table->facts.delta;
        if (!delta->head.folder.name && delta->after_refresh == 0)
            delta->after_refresh = out->after_refresh;
    }
    return true;
}

/* The first that cannot be listed and may hold tables of the target's, or NULL. */
static const char *find_unlisted_schema(struct reading *self, const struct folder_listing *listing)
{
    const struct target_spec *spec = &self->work->target->spec;
    const struct table_layout *layout = &self->tables->layout;
    struct table_patterns ignored = table_patterns_of(self->arena, &spec->ignore_tables, layout);
    EACH(schema, &listing->unlisted) {
        struct table_key all =
            table_key_of_parts(self->arena, (struct table_name){*schema, "*"}, layout);
        if (spec->tables.count == 0 && !table_patterns_match(&ignored, &all))
            return *schema;
    }
    return NULL;
}

/* Without it, neither findings nor a check's verdict would be whole. */
static bool require_schemas_listed(struct reading *self, const struct folder_listing *listing,
                                   struct error *err)
{
    struct target *target = self->work->target;
    const char *schema = target->progress.unlisted_schema = find_unlisted_schema(self, listing);
    if (!schema || !(target->spec.fail_on_findings || target->spec.mode == MODE_CHECK))
        return true;
    error_format(err, ERROR_VERIFICATION_FAILED, "%sOneLake refuses to list the schema %s",
                 target->spec.fail_on_findings ? "fail_on_findings is set, and " : "", schema);
    err->hint = "Let the identity read that schema, or list it in ignore_tables as SCHEMA.*.";
    return false;
}

bool list_folders(const struct target_work *work, struct error *err)
{
    struct target *target = work->target;
    struct reading self;
    begin(&self, work);
    struct folder_listing listing;
    enum table_growth growth = target->spec.tables.count == 0 ? TABLES_OPEN : TABLES_FIXED;
    if (!find_folders(&self, growth, &listing, err) ||
        !require_schemas_listed(&self, &listing, err) ||
        !find_misplaced(&self.reader, target, &listing, err)) {
        bool is_gone = storage_item_is_gone(err);
        cannot_verify(err);
        err->fault = is_gone ? FAULT_DOUBTFUL : err->fault;
        return false;
    }
    EACH(trouble, &listing.troubles)
        target_warn(self.arena, target, "freshness_unknown", *trouble);
    /* A sync learns of dropped tables from Fabric's full report. */
    if (target->spec.mode != MODE_SYNC)
        table_set_take_remembered(self.arena, self.tables, work->histories, &listing.unlisted,
                                  listing.after_refresh, growth);
    target->progress.has_listed_folders = true;
    return true;
}

static bool needs_head(const struct judged_table *table)
{
    return table->verdict.need == NEED_HEAD && table->facts.delta.head.state == FACT_NOT_ASKED;
}

/* A table's name mostly gives its folder. Where it does not, a listing does. */
static bool place_heads(struct reading *self, struct error *err)
{
    bool needs_listing = false;
    EACH(table, self->tables) {
        struct head *head = &table->facts.delta.head;
        if (needs_head(table) && !head->folder.name) {
            head->folder = table_key_folder(&table->facts.key, &self->tables->layout);
            needs_listing = needs_listing || !head->folder.name;
        }
    }
    return !needs_listing || find_folders(self, TABLES_FIXED, &(struct folder_listing){0}, err);
}

static bool read_heads(struct reading *self, struct error *err)
{
    struct delta_facts wanted = {0};
    EACH(table, self->tables) {
        if (!needs_head(table))
            continue;
        struct head *head = &table->facts.delta.head;
        const struct head *seen = &table->facts.history->head;
        head->seen = seen->state == FACT_KNOWN ? seen : NULL;
        head->known_version = (struct maybe_integer){head->seen != NULL, seen->commit.version};
        head->may_probe = self->work->policy.mode != MODE_SYNC;
        LIST_ADD(self->arena, &wanted, &table->facts.delta);
    }
    return delta_reader_read_heads(&self->reader, &wanted, err);
}

/* Goes on with a copy of the search, which `*kept` then points at. */
static bool search_log(struct reading *self, const struct table_facts *facts,
                       struct log_search search, const struct log_search **kept, struct error *err)
{
    struct log_search *copy = arena_copy(self->arena, &search, sizeof search);
    *kept = copy;
    return delta_reader_search(&self->reader, &facts->delta.head, copy, err);
}

/* An older version will do if only maintenance has followed it. */
static bool compare_older_version(struct reading *self, struct table_facts *facts,
                                  struct error *err)
{
    struct sql_fact *sql = &facts->sql;
    struct log_search from_head = {.next_version = facts->delta.head.commit.version,
                                   .after_version = sql->version.value};
    if (!search_log(self, facts, sql->search ? *sql->search : from_head, &sql->search, err))
        return false;
    sql->log_state = sql->search->state;
    sql->covers_head = sql->log_state == FACT_KNOWN && sql->search->change.at_ms == 0;
    return true;
}

/* A newer version will do if it is one of this log, and not of a table that was dropped. */
static bool compare_newer_version(struct reading *self, struct table_facts *facts,
                                  struct error *err)
{
    struct head head = {facts->delta.head.folder,
                        .known_version = {true, facts->delta.head.commit.version}};
    if (!onelake_read_heads(&self->reader.onelake, self->arena, &(struct heads){&head, 1, 1}, 1,
                            err))
        return false;
    facts->sql.log_state = head.state;
    facts->sql.covers_head =
        head.commit.at_ms != 0 && head.commit.version >= facts->sql.version.value;
    return true;
}

static bool compare_test_rows(struct reading *self, struct table_facts *facts, struct error *err)
{
    const struct head *head = &facts->delta.head;
    bool is_read = onelake_find_test_rows(&self->reader.onelake, self->arena, head->folder,
                                          head->commit.version, facts->sql.timestamp_us.value,
                                          &facts->sql.covers_head, err);
    if (!is_read && !storage_is_refused(err))
        return false;
    facts->sql.log_state = is_read ? FACT_KNOWN : FACT_UNAVAILABLE;
    return true;
}

static bool read_log(struct reading *self, struct judged_table *table, struct error *err)
{
    struct table_facts *facts = &table->facts;
    if (table->verdict.need == NEED_CHANGES)
        return search_log(self, facts, delta_freshness_search(facts, &self->work->policy),
                          &facts->delta.changes, err);
    if (facts->is_test)
        return compare_test_rows(self, facts, err);
    return facts->sql.version.value < facts->delta.head.commit.version
               ? compare_older_version(self, facts, err)
               : compare_newer_version(self, facts, err);
}

static bool needs_log(const struct judged_table *table)
{
    return table->verdict.need == NEED_CHANGES || table->verdict.need == NEED_SQL_LOG;
}

static bool read_logs(struct reading *self, struct error *err)
{
    int searches = 0;
    EACH(table, self->tables) {
        if (needs_log(table) && searches++ < SEARCHES_AT_ONCE_MAX && !read_log(self, table, err)) {
            table->facts.delta.head.faults += err->fault != FAULT_PACED;
            return false;
        }
    }
    return true;
}

/* Marks whatever is still wanted from OneLake as not to be had. */
static void give_up(struct reading *self, const char *trouble)
{
    give_up_schemas(self->arena, self->tables, trouble);
    EACH(table, self->tables) {
        struct table_facts *facts = &table->facts;
        if (needs_head(table))
            facts->delta.head = (struct head){.state = FACT_UNAVAILABLE, .trouble = trouble};
        if (table->verdict.need == NEED_SQL_LOG && facts->sql.log_state == FACT_NOT_ASKED)
            facts->sql.log_state = FACT_UNAVAILABLE;
        if (table->verdict.need != NEED_CHANGES)
            continue;
        struct log_search search = delta_freshness_search(facts, &self->work->policy);
        if (search.state == FACT_NOT_ASKED) {
            search.state = FACT_UNAVAILABLE;
            search.trouble = trouble;
            facts->delta.changes = arena_copy(self->arena, &search, sizeof search);
        }
    }
}

bool read_delta(const struct target_work *work, struct error *err)
{
    const struct target *target = work->target;
    struct reading self;
    begin(&self, work);
    if (!endpoint_has_item(&target->ref)) {
        give_up(&self, "its folder is not known");
        return true;
    }
    if (place_heads(&self, err) && read_heads(&self, err) && read_logs(&self, err) &&
        read_schemas(&self.reader, self.tables, err))
        return true;
    if (target->spec.verify > VERIFY_FABRIC || !target->progress.has_report)
        return cannot_verify(err);
    if (fault_is_temporary(err))
        return false;
    /* The caller did not ask for these look-ups, and need not have access to OneLake. */
    give_up(&self, text_copy(self.arena, err->message));
    return true;
}
