#include "lakesync/jobs/request_body.h"

#include <ctype.h>
#include <string.h>

#include "lakesync/base/text.h"

/* What the text at a syntax error usually means. */
static const struct slip {
    const char *start;
    const char *cause;
    const char *hint;
} slips[] = {
    {"@", "an unevaluated pipeline expression",
     "Enter the body as dynamic content, and put each @{...} inside double quotes."},
    {"'", "single quotes", "JSON takes double quotes only."},
    {"\xE2\x80\x9C", "typographic quotes", "JSON takes straight double quotes only."},
    {"True", "True with a capital", "Write true, or put it in quotes: \"True\"."},
    {"False", "False with a capital", "Write false, or put it in quotes: \"False\"."},
    {"None", "Python's None", "Write null, or leave the member out."},
    {"```", "a Markdown code fence", "Send only what stands between the lines of backticks."},
    {"\xC2\xA0", "a non-breaking space", "Type the spaces anew: copying from a page brings these."},
    {"#", "a comment", "JSON has no comments."},
    {"/", "a comment", "JSON has no comments."},
    {"\\\"", "escaped quotes outside a string", "Remove the backslashes before the quotes."},
};

static void add_utf8(struct buffer *text, uint32_t point)
{
    static const unsigned char first_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
    unsigned more = (unsigned)((point >= 0x80) + (point >= 0x800) + (point >= 0x10000));
    unsigned char bytes[4] = {(unsigned char)(first_bits[more] | point >> 6 * more)};
    for (unsigned i = 1; i <= more; i++)
        bytes[i] = (unsigned char)(0x80 | (point >> 6 * (more - i) & 0x3F));
    buffer_add(text, bytes, more + 1);
}

/* iconv would need conversion modules, which a minimal image lacks. A lone surrogate or a final odd
 * byte comes out as something that the JSON parser then refuses. */
static void add_utf16(struct buffer *text, const unsigned char *bytes, size_t size, bool big_endian)
{
    size_t high = big_endian ? 0 : 1;
    for (size_t at = 0; at + 1 < size; at += 2) {
        uint32_t point = (uint32_t)bytes[at + high] << 8 | bytes[at + 1 - high];
        if (point >> 10 == 0x36 && at + 3 < size && bytes[at + 2 + high] >> 2 == 0x37) {
            at += 2;
            point = 0x10000 +
                    ((point & 0x3FF) << 10 | (bytes[at + high] & 3U) << 8 | bytes[at + 1 - high]);
        }
        add_utf8(text, point);
    }
    if (size % 2 != 0)
        buffer_add_text(text, "\xFF");
}

static struct buffer decode(struct arena *arena, const char *body, size_t size)
{
    struct buffer text = {.arena = arena};
    const unsigned char *bytes = (const unsigned char *)body;
    bool big_endian = size >= 2 && (bytes[0] == 0 || (bytes[0] == 0xFE && bytes[1] == 0xFF));
    bool little_endian = size >= 2 && (bytes[1] == 0 || (bytes[0] == 0xFF && bytes[1] == 0xFE));
    if (big_endian || little_endian)
        add_utf16(&text, bytes, size, big_endian);
    else
        buffer_add(&text, body, size);
    if (text_starts_with(text.data, "\xEF\xBB\xBF")) {
        text.size -= 3;
        memmove(text.data, text.data + 3, text.size + 1);
    }
    return text;
}

static const char *before_spaces(const char *text, const char *at)
{
    while (at > text && isspace((unsigned char)at[-1]))
        at--;
    return at;
}

static struct slip slip_at(const char *text, const char *at)
{
    const char *after_previous = before_spaces(text, at);
    int previous = after_previous > text ? (unsigned char)after_previous[-1] : 0;
    for (const struct slip *slip = slips; slip < slips + COUNT_OF(slips); slip++)
        if (text_starts_with(at, slip->start))
            return *slip;
    if (previous == ',' && (*at == '}' || *at == ']'))
        return (struct slip){.cause = "a trailing comma",
                             .hint = "Remove the comma before the closing bracket."};
    if (previous == ':' && (*at == '}' || *at == ','))
        return (struct slip){
            .cause = "a member without a value",
            .hint = "Put a pipeline parameter in quotes, so that a blank one gives \"\"."};
    if (previous == '"' && at == after_previous && isalnum((unsigned char)*at))
        return (struct slip){.cause = "a quote inside a string",
                             .hint = "Write it as \\\". Put no quotes around a list or an object."};
    if ((previous == '{' || previous == ',' || previous == ':') && isalnum((unsigned char)*at))
        return (struct slip){.cause = "text without quotes",
                             .hint = "Put names and text in double quotes. A shell may have eaten "
                                     "them: send the body from a file."};
    return (struct slip){0};
}

static const cJSON *parse(struct arena *arena, const char *text, size_t size, struct error *err)
{
    size_t offset = 0;
    const cJSON *value = json_parse_at(arena, text, size, &offset, err);
    if (value)
        return value;
    struct slip slip = {0};
    if (text_starts_with(err->message, "unexpected")) {
        /* Where a member's name should be, cJSON points one byte late. */
        if (offset > 0)
            slip = slip_at(text, text + offset - 1);
        if (!slip.cause)
            slip = slip_at(text, text + offset);
    }
    if (text_starts_with(err->message, "bytes that are not UTF-8"))
        slip.hint = "Send the body as UTF-8. In Windows PowerShell, add -ContentType "
                    "'application/json; charset=utf-8'.";
    error_prefix(err, "the body is not valid JSON%s%s", slip.cause ? ", because of " : "",
                 text_or(slip.cause, ""));
    err->hint = text_or(slip.hint, err->hint);
    return NULL;
}

const cJSON *request_body_parse(struct arena *arena, const char *body, size_t size,
                                struct error *err)
{
    struct buffer text = decode(arena, body, size);
    if (strspn(text.data, " \t\r\n") == text.size) {
        error_format(err, ERROR_INVALID_JSON, "the body is empty");
        return NULL;
    }
    const cJSON *value = parse(arena, text.data, text.size, err);
    if (cJSON_IsString(value))
        value = parse(arena, value->valuestring, strlen(value->valuestring), err);
    if (value && !cJSON_IsObject(value)) {
        error_format(err, ERROR_INVALID_REQUEST, "the body must be a JSON object");
        err->hint = "Send {\"workspace_id\": \"...\", \"lakehouse_id\": \"...\"}, or several of "
                    "those as a list in \"targets\".";
        return NULL;
    }
    return value;
}
