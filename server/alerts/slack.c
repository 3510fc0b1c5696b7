/* A message as blocks, for a Slack incoming webhook. Only links are mrkdwn; the rest is plain_text,
 * in which nothing is formatted and nobody is mentioned. */
#include <string.h>

#include "lakesync/alerts/sections.h"

/* Slack takes 150 characters in a header, and 3,000 in a section. */
enum { HEADER_SIZE_MAX = 150, SECTION_SIZE_MAX = 2000 };

static const char *entity_for(char character)
{
    switch (character) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    default:
        return NULL;
    }
}

/* Cuts between characters, so that the escaped text fits. */
static const char *escape(struct arena *arena, const char *text, size_t size_max)
{
    struct buffer out = {.arena = arena};
    while (*text) {
        const char *entity = entity_for(*text);
        size_t size = entity ? strlen(entity) : utf8_decode(text, &(uint32_t){0});
        if (out.size + size > size_max)
            break;
        buffer_add(&out, entity ? entity : text, size);
        text += entity ? 1 : size;
    }
    return buffer_text(&out);
}

/* Gives its text object. */
static cJSON *add_block(cJSON *blocks, const char *type, const char *text_type, const char *text)
{
    cJSON *block = json_append_object(blocks);
    json_add_text(block, "type", type);
    cJSON *object = cJSON_AddObjectToObject(block, "text");
    json_add_text(object, "type", text_type);
    json_add_text(object, "text", text);
    return object;
}

static void add_plain(cJSON *blocks, const char *type, const char *text)
{
    cJSON_AddFalseToObject(add_block(blocks, type, "plain_text", text), "emoji");
}

static void add_section(struct arena *arena, cJSON *blocks, const struct section *section)
{
    const char *heading = escape(arena, section->heading, SECTION_SIZE_MAX);
    add_plain(blocks, strlen(heading) <= HEADER_SIZE_MAX ? "header" : "section", heading);
    EACH(line, &section->lines)
        add_plain(
            blocks, "section",
            escape(arena, text_format(arena, "%s: %s", line->label, line->text), SECTION_SIZE_MAX));
    if (!section->link)
        return;
    const char *link = text_format(arena, "<%s|%s>", escape(arena, section->link, SECTION_SIZE_MAX),
                                   section->link_label);
    cJSON_AddTrueToObject(add_block(blocks, "section", "mrkdwn", link), "verbatim");
}

const char *slack_body(struct arena *arena, const struct message *message, size_t shown)
{
    struct sections sections = message_sections(arena, message, shown);
    cJSON *root = json_object(arena);
    json_add_text(root, "text", escape(arena, sections.items[0].heading, SECTION_SIZE_MAX));
    cJSON_AddFalseToObject(root, "mrkdwn");
    cJSON_AddFalseToObject(root, "unfurl_links");
    cJSON *blocks = cJSON_AddArrayToObject(root, "blocks");
    EACH(section, &sections)
        add_section(arena, blocks, section);
    return json_print(arena, root);
}
