/* Built several times over, with another NAME for the same function at the same place. */
void *enter(void);

static void NAME(void)
{
    __asm__ volatile("");
}

void *enter(void)
{
    NAME();
    return (void *)NAME;
}
