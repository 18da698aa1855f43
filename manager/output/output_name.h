/* From the OUTPUT setting to the names of a session's files. */
#ifndef MANAGER_OUTPUT_OUTPUT_NAME_H
#define MANAGER_OUTPUT_OUTPUT_NAME_H

#include <sys/types.h>

const char *host_name(void);

/* The rank that mpirun or srun gave this process, or NULL. */
const char *launcher_rank(void);

/* Expands %n, %p, %h, %r and %%. Under a launcher, a name that would be the same for all ranks gets
 * the host and the rank added. The caller frees the result. */
char *output_name_expand(const char *pattern, const char *program, pid_t pid);

/* out.fxt becomes out.1.fxt, and out.fxt.gz becomes out.1.fxt.gz. The caller frees the result. */
char *output_name_numbered(const char *path, unsigned number);

#endif
