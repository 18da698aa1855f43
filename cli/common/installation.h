/* The other parts of fxtprof, found from where this command is: beside it in a build tree, or
 * relative to it in an installed one, moved or not. Each returns a path to free, or NULL after
 * saying what is missing, or why the manager could not run here. */
#ifndef CLI_COMMON_INSTALLATION_H
#define CLI_COMMON_INSTALLATION_H

char *cli_find_manager(void);
char *cli_find_library(void);

#endif
