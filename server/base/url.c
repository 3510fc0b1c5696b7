#include "lakesync/base/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include "lakesync/base/text.h"

static const char *get_part(struct arena *arena, CURLU *parsed, CURLUPart which)
{
    char *part = NULL;
    if (curl_url_get(parsed, which, &part, CURLU_NO_DEFAULT_PORT) == CURLUE_OUT_OF_MEMORY)
        out_of_memory();
    const char *copy = text_copy(arena, part);
    curl_free(part);
    return copy;
}

bool url_parse(struct arena *arena, const char *text, struct url *out)
{
    CURLU *parsed = curl_url();
    if (!parsed)
        out_of_memory();
    bool valid =
        text && curl_url_set(parsed, CURLUPART_URL, text, CURLU_DISALLOW_USER) == CURLUE_OK;
    const char *scheme = get_part(arena, parsed, CURLUPART_SCHEME);
    *out = (struct url){
        .is_https = text_equal(scheme, "https"),
        .host = text_lower(arena, get_part(arena, parsed, CURLUPART_HOST)),
        .port = get_part(arena, parsed, CURLUPART_PORT),
        .query = get_part(arena, parsed, CURLUPART_QUERY),
    };
    curl_url_cleanup(parsed);
    return valid && (out->is_https || text_equal(scheme, "http")) &&
           text_is_plain(out->host, "-._:[]");
}

bool url_is_private(const struct url *url)
{
    return url->is_https || host_is_loopback(url->host);
}

bool host_is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return text_equal_nocase(host, "localhost") || text_equal(host, "[::1]");
}
