#include "lakesync/jobs/request_address.h"

#include <string.h>

#include "lakesync/base/id.h"
#include "lakesync/base/names.h"
#include "lakesync/jobs/address.h"

/* A workspace's name cannot be compared with an id here. But an item's id is found only in its own
 * workspace, so then the look-up decides. */
static bool fits_workspace(struct arena *arena, const struct address *address,
                           const char *workspace)
{
    if (guid_is_valid(workspace) != guid_is_valid(address->workspace))
        return guid_is_valid(address->item);
    return text_equal_nocase(name_compose(arena, workspace),
                             name_compose(arena, address->workspace));
}

static bool take_address(struct arena *arena, const struct address *address, const char *source,
                         struct members *members, struct error *err)
{
    struct member_value *of = members->of;
    const char *workspace = of[MEMBER_WORKSPACE].text;
    if (workspace && !fits_workspace(arena, address, workspace)) {
        error_format(err, ERROR_INVALID_REQUEST,
                     "%s points into the workspace \"%s\", but workspace is \"%s\"", source,
                     address->workspace, workspace);
        err->hint = "Give it as address, and leave workspace out.";
        return false;
    }
    if (address->table.name && of[MEMBER_TABLES].text)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "%s points at a table, and tables is given too; give one of them", source);
    of[MEMBER_WORKSPACE].text = text_or(workspace, address->workspace);
    of[MEMBER_LAKEHOUSE + address->kind].text = address->item;
    if (address->table.name)
        LIST_ADD(arena, &of[MEMBER_TABLES].tables, address->table);
    return true;
}

/* The one member that names the item. MEMBER_COUNT if none does, or several. */
static enum member item_member(const struct members *members)
{
    enum member found = MEMBER_COUNT;
    for (enum member member = 0; member <= MEMBER_ADDRESS; member++) {
        if (members->of[member].text && found != MEMBER_COUNT)
            return MEMBER_COUNT;
        found = members->of[member].text ? member : found;
    }
    return found;
}

static bool holds_address(struct arena *arena, const struct members *members, enum member member)
{
    const char *text = members->of[member].text;
    const char *workspace = members->of[MEMBER_WORKSPACE].text;
    if (member == MEMBER_ADDRESS)
        return true;
    /* Only a lakehouse is known to have no slash in its name. */
    bool may_be_name = member != MEMBER_LAKEHOUSE && workspace && !strpbrk(text, ":=") &&
                       utf8_length(text) <= REQUEST_NAME_LENGTH_MAX &&
                       !text_matches(text_format(arena, "%s/*", workspace), text) &&
                       !text_matches("*.Workspace/*", text);
    return address_is_meant(text) && !may_be_name;
}

bool members_expand_address(struct arena *arena, struct members *members, struct error *err)
{
    struct member_value *of = members->of;
    enum member member = item_member(members);
    if (member == MEMBER_COUNT && of[MEMBER_ADDRESS].text)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "address names the item, so leave out lakehouse, item and sql_endpoint");
    if (member == MEMBER_COUNT || !holds_address(arena, members, member))
        return true;
    const char *source = member == MEMBER_ADDRESS
                             ? "address"
                             : text_format(arena, "the address in %s", item_kind_names[member]);
    struct address address;
    if (!address_parse(arena, of[member].text, &address, err)) {
        error_prefix(err, "%s", source);
        return false;
    }
    /* Where the address leaves the kind open, the request may tell. */
    if (address.kind == KIND_ITEM && member != MEMBER_ADDRESS)
        address.kind = (enum item_kind)member;
    else if (address.kind == KIND_ITEM &&
             (of[MEMBER_CREATE_TEST_TABLES].number || text_equal(address.item, "*")))
        address.kind = KIND_LAKEHOUSE;
    of[member].text = NULL;
    return take_address(arena, &address, source, members, err);
}
