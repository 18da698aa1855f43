/* Makes stray stores into the memory that it shares with the manager, between calls.
 *
 *     scribbling events|everything SEED */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../expect.h"

enum { ROUNDS = 40, CALLS = 2000, MAX_REGIONS = 8, STORES = 40 };

static struct region {
    uint64_t *start, *end;
} regions[MAX_REGIONS];
static size_t region_count;

static OUT_OF_LINE void leaf(void)
{
    __asm__ volatile("");
}

static UNTRACED void find_regions(void)
{
    FILE *map = fopen("/proc/self/maps", "r");
    char line[512], *dash;

    while (fgets(line, sizeof line, map) && region_count < MAX_REGIONS) {
        if (!strstr(line, "memfd:fxtprof") || !strstr(line, " rw"))
            continue;
        regions[region_count].start = (uint64_t *)strtoull(line, &dash, 16);
        regions[region_count++].end = (uint64_t *)strtoull(dash + 1, NULL, 16);
    }
    fclose(map);
}

static UNTRACED uint64_t wild_value(void)
{
    const uint64_t bits = (uint64_t)random() << 33 ^ (uint64_t)random() << 11 ^ (uint64_t)random();
    return random() % 4 ? bits >> random() % 64 : UINT64_MAX;
}

/* Events are the words that end in the address of our function. */
static UNTRACED void scribble_on_events(struct region region)
{
    for (volatile uint64_t *word = region.start; word < region.end; word++)
        if (*word << 16 == (uint64_t)leaf << 16 && *word >> 48 && random() % 50 == 0)
            *word = wild_value();
}

/* Most of the control data is near the start of the mapping. */
static UNTRACED void scribble_anywhere(struct region region)
{
    for (int i = 0; i < STORES; i++) {
        const long reach = (region.end - region.start) >> random() % 12;
        ((volatile uint64_t *)region.start)[random() % (reach + 1) % (region.end - region.start)] =
            wild_value();
    }
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    srandom((unsigned)strtoul(argv[2], NULL, 10));
    find_regions();
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < CALLS; i++)
            KEEPING_ERRNO(leaf());
        for (size_t i = 0; i < region_count; i++) {
            scribble_on_events(regions[i]);
            if (strcmp(argv[1], "everything") == 0)
                scribble_anywhere(regions[i]);
        }
    }
    puts("done");
    return 0;
}
