#include "lakesync/http/origin.h"

#include "lakesync/base/text.h"
#include "lakesync/base/url.h"
#include "lakesync/http/parse.h"

/* SCHEME://HOST[:PORT] of a URL, as a browser would write it. NULL if it is no URL. */
static const char *origin_of(struct arena *arena, const char *text)
{
    struct url url;
    if (!url_parse(arena, text, &url))
        return NULL;
    return text_format(arena, "%s://%s%s%s", url.is_https ? "https" : "http", url.host,
                       url.port ? ":" : "", text_or(url.port, ""));
}

static bool is_own_origin(const struct http_request *request, const char *origin,
                          const char *public_url)
{
    struct arena *arena = request->arena;
    const char *host = text_or(headers_get(&request->headers, "Host"), "");
    /* A proxy may terminate TLS and send no X-Forwarded-Proto, so https://HOST always counts. */
    const char *const own_urls[] = {public_url, http_base_url(request, ""),
                                    text_format(arena, "https://%s", host)};
    for (size_t i = 0; i < COUNT_OF(own_urls); i++)
        if (text_equal_nocase(origin, origin_of(arena, own_urls[i])))
            return true;
    return false;
}

bool origin_check_sender(const struct http_request *request, const char *public_url,
                         struct error *err)
{
    if (text_equal(request->method, "GET"))
        return true;
    /* Browsers send Sec-Fetch-Site only to https and loopback, but Origin with every POST. */
    const char *site = headers_get(&request->headers, "Sec-Fetch-Site");
    const char *origin = headers_get(&request->headers, "Origin");
    if (site ? text_equal(site, "same-origin") || text_equal(site, "none")
             : !origin || is_own_origin(request, origin, public_url))
        return true;
    error_format(err, ERROR_FORBIDDEN, "A page on another origin may not send this request.");
    err->hint = "Call from a pipeline, a script or the service's own page. Behind a proxy that "
                "changes Host, set LAKESYNC_PUBLIC_URL.";
    return false;
}

/* NULL if it is no URL. */
static const char *host_of(struct arena *arena, const char *text)
{
    struct url url;
    return url_parse(arena, text, &url) ? url.host : NULL;
}

bool origin_check_host(const struct http_request *request, const char *public_url,
                       struct error *err)
{
    const char *header = headers_get(&request->headers, "Host");
    if (!header) /* No browser leaves it out. */
        return true;
    struct arena *arena = request->arena;
    const char *name = host_of(arena, text_format(arena, "http://%s", header));
    if (name && (host_is_loopback(name) || text_equal(name, host_of(arena, public_url))))
        return true;
    error_format(err, ERROR_FORBIDDEN,
                 "Without a credential, the service answers only to "
                 "localhost and to the host of LAKESYNC_PUBLIC_URL.");
    err->hint = "Call it as localhost or 127.0.0.1, or set LAKESYNC_API_KEY.";
    return false;
}
