/* SIGTERM and SIGINT, as a descriptor that a command can wait on. */
#pragma once

/* Readable once either has come. Call it before any thread starts. */
int signals_open(void);
/* Takes the signal that has come, and lets a second Ctrl-C end the process at once. */
void signals_take(int stop_fd);
