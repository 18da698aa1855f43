/* Built twice, with two names for the function, to be loaded at the same address in turn. */
#ifndef NAME
#define NAME plugin_a
#endif

void NAME(_Atomic long *made)
{
    ++*made;
}
