/* A service that leaks. Each request is parsed into a record with a copy of its name, and the path
 * for a rejected request forgets that copy. docs/memory.md follows it through fxtprof.
 *
 *     cc -O2 -g -o leak leak.c
 *     fxtprof record -o leak.fxt ./leak
 *     fxtprof report leak.fxt --by heap */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCHES = 20, REQUESTS = 500, NAME_BYTES = 400, BODY_BYTES = 2000, INDEX_BYTES = 3 << 20 };

struct request {
    char *name;
    char body[BODY_BYTES];
};

static char *copy_name(int id)
{
    char *name = malloc(NAME_BYTES);

    if (name)
        snprintf(name, NAME_BYTES, "customer-%d", id);
    return name;
}

static struct request *parse_request(int id)
{
    struct request *request = calloc(1, sizeof *request);

    if (!request || !(request->name = copy_name(id)))
        abort();
    return request;
}

static void reject(struct request *request)
{
    free(request); /* and its name? */
}

static void serve(struct request *request)
{
    free(request->name);
    free(request);
}

static int handle_batch(int batch)
{
    struct request *requests[REQUESTS];
    int rejected = 0;

    for (int i = 0; i < REQUESTS; i++)
        requests[i] = parse_request(batch * REQUESTS + i);
    usleep(3000);
    for (int i = 0; i < REQUESTS; i++) {
        if (i % 5 == 0) {
            reject(requests[i]);
            rejected++;
        } else {
            serve(requests[i]);
        }
    }
    return rejected;
}

/* The run's peak, but no leak. */
static void rebuild_index(void)
{
    volatile char *index = malloc(INDEX_BYTES);

    for (int i = 0; index && i < INDEX_BYTES; i += NAME_BYTES)
        index[i] = 1;
    usleep(10000);
    free((char *)index);
}

int main(void)
{
    int rejected = 0;

    for (int batch = 0; batch < BATCHES; batch++) {
        rejected += handle_batch(batch);
        if (batch == BATCHES / 2)
            rebuild_index();
        usleep(2000);
    }
    printf("rejected %d requests\n", rejected);
    return 0;
}
