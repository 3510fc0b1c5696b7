#include "lakesync/cli/commands.h"

int main(int argc, char **argv)
{
    struct arena *arena = arena_new();
    struct texts arguments = {0};
    for (int i = 1; i < argc; i++)
        LIST_ADD(arena, &arguments, argv[i]);
    enum exit_code code = commands_run(arena, arguments);
    arena_free(arena);
    return (int)code;
}
