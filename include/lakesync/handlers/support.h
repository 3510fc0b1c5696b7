/* What several handlers need. When one of these returns false, it has set the response. */
#pragma once
#include "lakesync/handlers/handlers.h"

/* Has the handler called again on a thread, unless it is on one. */
MUST_USE bool may_block(const struct http_request *request, struct http_response *response);
/* Has it called again with `may_be_large`. */
void ask_for_large_thread(struct http_response *response);

MUST_USE bool app_read(const struct http_request *request, struct http_response *response,
                       tx_function *function, void *context);
MUST_USE bool app_write(const struct http_request *request, struct http_response *response,
                        tx_function *function, void *context);
/* Answers 503. The cause goes to the log, and not to the caller. */
bool refuse_for_store(const struct http_request *request, struct http_response *response,
                      const struct error *err);

/* Refuses a query parameter that is not among the NULL-terminated `known`. */
MUST_USE bool check_query(const struct http_request *request, struct http_response *response,
                          const char *const *known);
/* NULL if it is absent or empty. */
const char *query_text(const struct http_request *request, const char *name);
/* From ?wait or Prefer; 0 without either. */
MUST_USE bool read_wait_ms(const struct http_request *request, struct http_response *response,
                           int64_t *out);

/* A page ends early after so many rows that the caller may not see. */
enum { HIDDEN_ROWS_MAX = 1000 };
bool refuse_cursor(const struct http_request *request, struct http_response *response);
/* The size of a page. */
MUST_USE bool read_limit(const struct http_request *request, struct http_response *response,
                         int64_t *out);

/* These give NULL or 0 for a parameter that is absent. */

/* The text that a cursor holds in Base64. */
MUST_USE bool read_cursor(const struct http_request *request, struct http_response *response,
                          const char **out);
MUST_USE bool read_workspace_id(const struct http_request *request, struct http_response *response,
                                const char **out);
/* A time, a date in UTC, or an age such as 12h. */
MUST_USE bool read_time(const struct http_request *request, struct http_response *response,
                        const char *name, int64_t *out_ms);

/* An endpoint that the caller may not see is answered like one that does not exist. */
void refuse_hidden_endpoint(const struct http_request *request, struct http_response *response);

/* Responds with an error. Always false. */
PRINTF_LIKE(4, 5)
bool refuse(const struct http_request *request, struct http_response *response,
            enum error_code code, const char *format, ...);
