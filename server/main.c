#include <malloc.h>

#include "lakesync/cli/commands.h"

int main(int argc, char **argv)
{
#ifdef M_ARENA_MAX
    /* One heap for all threads, or each would keep the room of the largest answer it has read. */
    mallopt(M_ARENA_MAX, 1);
#endif
    struct arena *arena = arena_new();
    struct texts arguments = {0};
    for (int i = 1; i < argc; i++)
        LIST_ADD(arena, &arguments, argv[i]);
    enum exit_code code = commands_run(arena, arguments);
    arena_free(arena);
    return (int)code;
}
