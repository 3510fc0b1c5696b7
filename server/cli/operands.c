#include "lakesync/cli/operands.h"

#include "lakesync/cli/flags.h"
#include "lakesync/jobs/address.h"

static bool take_flag(struct arena *arena, struct texts *arguments, const char *flag,
                      enum item_kind kind, cJSON *body, struct error *err)
{
    struct texts values;
    if (!flags_take(arena, arguments, flag, false, &values, err))
        return false;
    if (values.count == 1)
        json_add_text(body, item_kind_names[kind], text_trim(arena, values.items[0]));
    return values.count <= 1 || FAIL(err, ERROR_INVALID_REQUEST, "%s: give it only once", flag);
}

/* A workspace's name may hold a slash, but a lakehouse's cannot. */
static bool are_addresses(const struct texts *operands)
{
    EACH(operand, operands)
        if (!address_is_meant(*operand))
            return false;
    return operands->count > 0;
}

static void add_addresses(const struct texts *addresses, cJSON *body)
{
    if (addresses->count == 1)
        json_add_text(body, "address", addresses->items[0]);
    else
        cJSON_AddItemToObject(body, "targets",
                              cJSON_CreateStringArray(addresses->items, (int)addresses->count));
}

bool operands_take(struct arena *arena, struct texts *arguments, cJSON *body, struct error *err)
{
    if (!take_flag(arena, arguments, "--item", KIND_ITEM, body, err) ||
        !take_flag(arena, arguments, "--sql-endpoint", KIND_SQL_ENDPOINT, body, err))
        return false;
    bool has_addresses = !operands_name_item(body) && are_addresses(arguments);
    if (!flags_check_rest(arguments, has_addresses ? SIZE_MAX : 2, err))
        return false;
    if (has_addresses) {
        add_addresses(arguments, body);
        return true;
    }
    if (arguments->count > 0)
        json_add_text(body, "workspace", arguments->items[0]);
    if (arguments->count > 1)
        json_add_text(body, "lakehouse", arguments->items[1]);
    return true;
}

bool operands_name_item(const cJSON *body)
{
    JSON_EACH(member, body)
        if (text_index(item_kind_names, member->string) >= 0)
            return true;
    return json_get(body, "address") || json_get(body, "targets");
}

void operands_print_help(FILE *out)
{
    (void)fputs("  An ADDRESS is one of these:\n"
                "      prod/gold, a URL of the Fabric portal, a OneLake or fabric-cli path, or a "
                "SQL connection string.\n"
                "  --item ITEM\n"
                "      Instead of LAKEHOUSE: any item with a SQL endpoint, such as a mirrored "
                "database.\n"
                "  --sql-endpoint ENDPOINT\n"
                "      Instead of LAKEHOUSE: the SQL endpoint itself.\n",
                out);
}
