#include "inbox.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Beyond this many unread keys, everyone is woken instead. */
enum { KEYS_MAX = 4096 };

struct inbox {
    pthread_mutex_t mutex;
    int event_fd;
    struct mail mail;
};

struct inbox *inbox_open(void)
{
    int event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (event_fd < 0)
        return NULL;
    struct inbox *inbox = must_calloc(sizeof *inbox);
    pthread_mutex_init(&inbox->mutex, NULL);
    inbox->event_fd = event_fd;
    return inbox;
}

void inbox_close(struct inbox *inbox)
{
    if (!inbox)
        return;
    arena_free(inbox->mail.arena);
    close(inbox->event_fd);
    pthread_mutex_destroy(&inbox->mutex);
    free(inbox);
}

int inbox_fd(const struct inbox *inbox)
{
    return inbox->event_fd;
}

static struct mail *lock_for_posting(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->mutex);
    if (!inbox->mail.arena) {
        inbox->mail.arena = arena_new();
        eventfd_write(inbox->event_fd, 1);
    }
    return &inbox->mail;
}

void inbox_post_key(struct inbox *inbox, const char *key)
{
    struct mail *mail = lock_for_posting(inbox);
    if (key && mail->keys.count < KEYS_MAX)
        LIST_ADD(mail->arena, &mail->keys, text_copy(mail->arena, key));
    else
        mail->is_for_every_key = true;
    pthread_mutex_unlock(&inbox->mutex);
}

void inbox_post_returned(struct inbox *inbox, struct connection *connection)
{
    struct mail *mail = lock_for_posting(inbox);
    LIST_ADD(mail->arena, &mail->returned, connection);
    pthread_mutex_unlock(&inbox->mutex);
}

struct mail inbox_take(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->mutex);
    eventfd_t count = 0;
    eventfd_read(inbox->event_fd, &count);
    struct mail mail = inbox->mail;
    inbox->mail = (struct mail){0};
    pthread_mutex_unlock(&inbox->mutex);
    return mail;
}
