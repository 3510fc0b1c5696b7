/* A message as an Adaptive Card, for a Teams workflow. All text goes into TextRun elements, which
 * unlike TextBlock and FactSet take no Markdown. */
#include "lakesync/alerts/sections.h"

#define WORD_JOINER "\u2060"

static const char *const colors[] = {[TONE_NEUTRAL] = "Default",
                                     [TONE_GOOD] = "Good",
                                     [TONE_WARNING] = "Warning",
                                     [TONE_BAD] = "Attention"};

/* Even a TextRun expands {{DATE(...)}} and {{TIME(...)}}, unless the braces are parted. */
static const char *escape(struct arena *arena, const char *text)
{
    struct buffer out = {.arena = arena};
    for (const char *at = text; *at; at++) {
        buffer_add(&out, at, 1);
        if (text_starts_with(at, "{{DATE(") || text_starts_with(at, "{{TIME("))
            buffer_add_text(&out, WORD_JOINER);
    }
    return buffer_text(&out);
}

static cJSON *add_element(cJSON *list, const char *type)
{
    cJSON *element = json_append_object(list);
    json_add_text(element, "type", type);
    return element;
}

/* Gives the list of its runs. */
static cJSON *add_paragraph(cJSON *body, const char *spacing)
{
    cJSON *paragraph = add_element(body, "RichTextBlock");
    json_add_text(paragraph, "spacing", spacing);
    return cJSON_AddArrayToObject(paragraph, "inlines");
}

static cJSON *add_run(struct arena *arena, cJSON *runs, const char *text)
{
    cJSON *run = add_element(runs, "TextRun");
    json_add_text(run, "text", escape(arena, text));
    return run;
}

static void add_section(struct arena *arena, cJSON *body, const struct section *section)
{
    cJSON *heading = add_run(arena, add_paragraph(body, "Large"), section->heading);
    json_add_text(heading, "weight", "Bolder");
    json_add_text(heading, "size", "Medium");
    json_add_text(heading, "color", colors[section->tone]);
    EACH(line, &section->lines) {
        cJSON *runs = add_paragraph(body, "Small");
        json_add_text(add_run(arena, runs, text_format(arena, "%s: ", line->label)), "weight",
                      "Bolder");
        add_run(arena, runs, line->text);
    }
    if (!section->link)
        return;
    cJSON *actions = cJSON_AddArrayToObject(add_element(body, "ActionSet"), "actions");
    cJSON *action = add_element(actions, "Action.OpenUrl");
    json_add_text(action, "title", section->link_label);
    json_add_text(action, "url", section->link);
}

const char *teams_body(struct arena *arena, const struct message *message, size_t shown)
{
    cJSON *root = json_object(arena);
    json_add_text(root, "type", "message");
    cJSON *attachment = json_append_object(cJSON_AddArrayToObject(root, "attachments"));
    json_add_text(attachment, "contentType", "application/vnd.microsoft.card.adaptive");
    json_add_text(attachment, "contentUrl", NULL);
    cJSON *card = cJSON_AddObjectToObject(attachment, "content");
    json_add_text(card, "$schema", "http://adaptivecards.io/schemas/adaptive-card.json");
    json_add_text(card, "type", "AdaptiveCard");
    json_add_text(card, "version", "1.4");
    json_add_text(cJSON_AddObjectToObject(card, "msteams"), "width", "Full");
    cJSON *body = cJSON_AddArrayToObject(card, "body");
    struct sections sections = message_sections(arena, message, shown);
    EACH(section, &sections)
        add_section(arena, body, section);
    return json_print(arena, root);
}
