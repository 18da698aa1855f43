#ifndef LIBPROFILE_ANNOTATE_ANNOTATIONS_H
#define LIBPROFILE_ANNOTATE_ANNOTATIONS_H

/* Lets fxtprof.h use the library's table. Call it once the table's pointers are relocated. */
void annotations_enable(void);

#endif
