#include "lakesync/jobs/request_body.h"

#include <ctype.h>
#include <string.h>

#include "lakesync/base/text.h"

/* What the text at a syntax error usually means. */
static const struct mistake {
    const char *start;
    const char *cause;
    const char *hint;
} mistakes[] = {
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

static const char encoding_hint[] = "Send the body as UTF-8. In Windows PowerShell, add "
                                    "-ContentType 'application/json; charset=utf-8'.";

/* Appends the body as UTF-8 without a byte order mark. UTF-16 is known by its mark, or by the zero
 * byte in its first character, which in JSON is ASCII. */
static bool decode(const char *body, size_t size, struct buffer *text, struct error *err)
{
    const unsigned char *bytes = (const unsigned char *)body;
    bool big_endian = size >= 2 && (bytes[0] == 0 || (bytes[0] == 0xFE && bytes[1] == 0xFF));
    bool little_endian = size >= 2 && (bytes[1] == 0 || (bytes[0] == 0xFF && bytes[1] == 0xFE));
    if (!big_endian && !little_endian) {
        buffer_add(text, body, size);
    } else if (!buffer_add_utf16(text, body, size, big_endian)) {
        error_format(err, ERROR_INVALID_JSON,
                     "the body is not valid JSON: it starts like UTF-16, but is not valid UTF-16");
        err->hint = encoding_hint;
        return false;
    }
    if (text_starts_with(text->data, "\xEF\xBB\xBF")) {
        text->size -= 3;
        memmove(text->data, text->data + 3, text->size + 1);
    }
    return true;
}

static const char *before_spaces(const char *text, const char *at)
{
    while (at > text && isspace((unsigned char)at[-1]))
        at--;
    return at;
}

static struct mistake mistake_at(const char *text, const char *at)
{
    const char *after_previous = before_spaces(text, at);
    int previous = after_previous > text ? (unsigned char)after_previous[-1] : 0;
    for (const struct mistake *mistake = mistakes; mistake < mistakes + COUNT_OF(mistakes);
         mistake++)
        if (text_starts_with(at, mistake->start))
            return *mistake;
    if (previous == ',' && (*at == '}' || *at == ']'))
        return (struct mistake){.cause = "a trailing comma",
                                .hint = "Remove the comma before the closing bracket."};
    if (previous == ':' && (*at == '}' || *at == ','))
        return (struct mistake){
            .cause = "a member without a value",
            .hint = "Put a pipeline parameter in quotes, so that a blank one gives \"\"."};
    if (previous == '"' && at == after_previous && isalnum((unsigned char)*at))
        return (struct mistake){.cause = "a quote inside a string",
                                .hint =
                                    "Write it as \\\". Put no quotes around a list or an object."};
    if ((previous == '{' || previous == ',' || previous == ':') && isalnum((unsigned char)*at))
        return (struct mistake){.cause = "text without quotes",
                                .hint =
                                    "Put names and text in double quotes. A shell may have eaten "
                                    "them: send the body from a file."};
    return (struct mistake){0};
}

static const cJSON *parse(struct arena *arena, const char *text, size_t size, struct error *err)
{
    struct json_failure failure;
    const cJSON *value = json_parse_at(arena, text, size, &failure, err);
    if (value)
        return value;
    struct mistake mistake = {0};
    if (failure.kind == JSON_BAD_SYNTAX) {
        /* Where a member's name should be, cJSON points one byte late. */
        if (failure.offset > 0)
            mistake = mistake_at(text, text + failure.offset - 1);
        if (!mistake.cause)
            mistake = mistake_at(text, text + failure.offset);
    }
    if (failure.kind == JSON_BAD_ENCODING)
        mistake.hint = encoding_hint;
    error_prefix(err, "the body is not valid JSON%s%s", mistake.cause ? ", because of " : "",
                 text_or(mistake.cause, ""));
    err->hint = text_or(mistake.hint, err->hint);
    return NULL;
}

const cJSON *request_body_parse(struct arena *arena, const char *body, size_t size,
                                struct error *err)
{
    struct buffer text = {.arena = arena};
    if (!decode(body, size, &text, err))
        return NULL;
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
