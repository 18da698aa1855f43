/* The constants of trace-cmd's file format, and our own conventions within it. */
#ifndef FORMATS_DAT_FORMAT_H
#define FORMATS_DAT_FORMAT_H

#define DAT_MAGIC "\x17\x08\x44tracing"

/* Options, and the sections that they point to, share these ids. */
enum dat_id {
    DAT_OPTIONS = 0, /* as an option, it ends the list */
    DAT_DATE = 1,
    DAT_BUFFER = 3,
    DAT_TRACECLOCK = 4,
    DAT_UNAME = 5,
    DAT_CPUCOUNT = 8,
    DAT_VERSION = 9,
    DAT_TIME_SHIFT = 12,
    DAT_TSC2NSEC = 14,
    DAT_STRINGS = 15,
    DAT_HEADER_INFO = 16,
    DAT_FTRACE_EVENTS = 17,
    DAT_EVENT_FORMATS = 18,
    DAT_KALLSYMS = 19,
    DAT_PRINTK = 20,
    DAT_CMDLINES = 21,
    DAT_BUFFER_TEXT = 22,
};

enum { DAT_SECTION_FLAGS_AT = 2, DAT_SECTION_SIZE_AT = 8, DAT_SECTION_HEADER_BYTES = 16 };
enum { DAT_SECTION_COMPRESSED = 1 };

/* The VERSION option of our files starts with this. A symbol table cannot hold a name with spaces,
 * so our files also have each function's exact name among the printk strings, at the function's
 * address, and its source at the next address. Each is in parentheses, because libtraceevent reads
 * out of bounds on a string that is shorter than two bytes. */
#define DAT_WRITER "fxtprof"

/* Field types of our own, for values that the kernel never records. A double is stored as text,
 * which is the only way to have the tools print it. */
#define DAT_NULL_TYPE "null_t"
#define DAT_KOID_TYPE "koid_t"
#define DAT_DOUBLE_TYPE "__data_loc decimal_char[]"
#define DAT_BLOB_TYPE "__data_loc byte_t[]"

#endif
