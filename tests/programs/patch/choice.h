#ifndef TESTS_PROGRAMS_PATCH_CHOICE_H
#define TESTS_PROGRAMS_PATCH_CHOICE_H

/* gcc neither inlines, clones nor splits such a function. */
#define AS_WRITTEN __attribute__((noipa))

void library_entry(void);

#endif
