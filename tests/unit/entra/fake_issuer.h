/* A token endpoint, a virtual clock and a scratch folder, around the tokens under test. */
#pragma once
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lakesync/base/log.h"
#include "lakesync/base/text.h"
#include "lakesync/entra/tokens.h"
#include "unit/base/waiting.h"
#include "unit/unit.h"

#define TENANT "7e4a4700-0000-4000-8000-00000000000a"
#define OTHER_TENANT "7e4a4700-0000-4000-8000-00000000000b"
#define CLIENT "c11e4700-0000-4000-8000-000000000002"
#define SECRET "very~private+value&with=signs"
#define FABRIC "https://fabric.test/.default"
#define STORAGE "https://storage.test/.default"
#define START_MS ((int64_t)1800000000000)

struct fake {
    struct arena *arena;
    struct credential_settings settings;
    struct transport transport;
    struct clock clock;
    struct tokens *tokens;
    struct error err;
    const char *folder;

    _Atomic int64_t now_ms;
    atomic_int clock_reads;
    atomic_int calls;
    atomic_bool is_holding; /* Calls wait until it is false. */
    struct call call;       /* The latest. */
    struct reply reply;     /* With status 0, call number N gets "token-N" for an hour. */
    struct error no_reply;  /* If it has a code, calls fail with it. */
};

static inline int64_t fake_now_ms(void *self)
{
    struct fake *fake = self;
    fake->clock_reads++;
    return fake->now_ms;
}

static inline void fake_record(struct fake *fake, const struct call *call)
{
    fake->call = *call;
    fake->call.url = text_copy(fake->arena, call->url);
    fake->call.body = text_copy(fake->arena, call->body);
    fake->call.headers = (struct headers){0};
    EACH(header, &call->headers)
        call_add_header(fake->arena, &fake->call, header->name,
                        text_copy(fake->arena, header->value));
}

static inline bool fake_send(void *self, struct arena *arena, const struct call *call,
                             struct reply *out, struct error *err)
{
    struct fake *fake = self;
    fake_record(fake, call);
    int number = ++fake->calls;
    WAIT_UNTIL(!fake->is_holding);
    *err = fake->no_reply;
    *out = fake->reply;
    if (out->status == 0) {
        out->status = 200;
        out->body =
            text_format(arena, "{\"access_token\":\"token-%d\",\"expires_in\":3600}", number);
    }
    out->body_size = strlen(out->body);
    return err->code == ERROR_NONE;
}

static inline void release_tokens(void *tokens)
{
    tokens_free(tokens);
}

static inline void remove_path(void *path)
{
    (void)remove(path);
}

/* Its settings name an application, without any proof. */
static inline struct fake *fake_new(struct arena *arena)
{
    log_configure(LOG_OFF, LOG_JSON);
    struct fake *fake = arena_alloc(arena, sizeof *fake);
    fake->arena = arena;
    fake->settings = (struct credential_settings){.tenant_id = TENANT,
                                                  .client_id = CLIENT,
                                                  .authority_url = "https://entra.test",
                                                  .fabric_scope = FABRIC};
    fake->transport = (struct transport){fake_send, fake};
    fake->clock = (struct clock){fake_now_ms, fake};
    fake->now_ms = START_MS;
    return fake;
}

/* Whether tokens_new accepts the settings. */
static inline bool fake_start(struct fake *fake)
{
    fake->tokens = tokens_new(&fake->settings, &fake->transport, &fake->clock, &fake->err);
    arena_defer(fake->arena, release_tokens, fake->tokens);
    return fake->tokens != NULL;
}

static inline struct fake *fake_with_secret(struct arena *arena)
{
    struct fake *fake = fake_new(arena);
    fake->settings.client_secret = SECRET;
    assert_true(fake_start(fake));
    return fake;
}

static inline void fake_answer(struct fake *fake, int status, const char *body)
{
    fake->reply = (struct reply){.status = status, .body = body};
}

/* The token, or "(none)". */
static inline const char *fake_get_for(struct fake *fake, const char *tenant, const char *scope)
{
    return text_or(tokens_get(fake->tokens, fake->arena, tenant, scope, &fake->err), "(none)");
}

static inline const char *fake_get(struct fake *fake)
{
    return fake_get_for(fake, NULL, FABRIC);
}

/* Writes a file, which may be run, into the scratch folder and returns its path. */
static inline const char *fake_file(struct fake *fake, const char *name, const void *bytes,
                                    size_t size)
{
    if (!fake->folder) {
        char *folder = mkdtemp(text_format(fake->arena, "%s/lakesync-XXXXXX", P_tmpdir));
        assert_non_null(folder);
        arena_defer(fake->arena, remove_path, folder);
        fake->folder = folder;
    }
    char *path = text_format(fake->arena, "%s/%s", fake->folder, name);
    arena_defer(fake->arena, remove_path, path);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

static inline const char *fake_text_file(struct fake *fake, const char *name, const char *text)
{
    return fake_file(fake, name, text, strlen(text));
}
