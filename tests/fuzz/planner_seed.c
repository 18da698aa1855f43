/* Built in several ways, this gives the planner's fuzzer small modules to start from. */
int elsewhere(int number);
void release(int *resource);

int total;
int (*callback)(int);

static __attribute__((noinline)) int leaf(int number)
{
    return number + 1;
}

int starts_with_call(int number)
{
    return elsewhere(number) + 1;
}

int chooses(int number)
{
    switch (number) {
    case 0:
        total++;
        /* fall through */
    case 1:
        return total;
    case 2:
        return leaf(total);
    case 3:
        return callback(number);
    case 4:
        return elsewhere(7);
    default:
        return number;
    }
}

int goes_to(const unsigned char *code)
{
    static const void *const LABELS[] = {&&add, &&stop};

add:
    total += *code;
    goto *LABELS[*code++ & 1];
stop:
    return total;
}

int cleans_up(int number)
{
    __attribute__((cleanup(release))) int resource = number;

    while (elsewhere(resource))
        resource = leaf(resource);
    return resource;
}

__attribute__((section("__rseq_cs"))) int (*sequence)(int) = cleans_up;
