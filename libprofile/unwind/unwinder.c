#include "libprofile/unwind/unwinder.h"

#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/fatal_calls.h"
#include "libprofile/arch/unwinding.h"
#include "libprofile/sys/find_object.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/relocation.h"
#include "libprofile/unwind/libunwind_file.h"
#include "libprofile/unwind/stack_pages.h"

#define QUOTED(name) #name
#define LOOK_UP(handle, function) ((__typeof__(&(function)))dlsym(handle, QUOTED(function)))

/* Exported for remote unwinders, but in none of the installed headers. */
#define unw_search_table UNW_OBJ(dwarf_search_unwind_table)
int unw_search_table(unw_addr_space_t space, unw_word_t address, void *table, unw_proc_info_t *info,
                     int need_unwind_info, void *context);

static struct {
    __typeof__(&unw_init_remote) init;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_register;
    __typeof__(&unw_search_table) search_table;
    unw_addr_space_t space;
    unsigned table_layout; /* how many words lie before `remote_table` */
} libunwind;

/* A structure that libunwind reads or fills whole, with room for what other versions add at its
 * end. Callbacks that are left NULL are optional. */
#define PADDED(type, words)                                                                        \
    union {                                                                                        \
        type value;                                                                                \
        uint64_t padding[words];                                                                   \
    }

/* unw_dyn_info_t, which is the one structure that has changed in the middle: from 1.6 on,
 * `remote_table` has one more word before it. */
struct table_description {
    void *next, *previous;
    uint64_t start, end, global_pointer;
    int32_t format, padding;
    uint64_t words[16];
};
struct remote_table {
    uint64_t name, base, words, address;
};
enum { TABLE_LAYOUTS = 4 };

/* A symbolic value is an unknown plus an offset. It names the unknown above the bits that real
 * addresses use, so that libunwind can add to it and we can still tell what it is. */
enum { UNKNOWN_SHIFT = 40, MAX_LOADS = 64 };

/* A wrong table may hold an expression that loops. */
enum { MAX_READS = 1 << 20, CHECKED_PAGES = 16 };

enum unknown {
    OUR_STACK_POINTER = 1 << 8,
    OUR_FRAME_POINTER,
    OUR_LINK_REGISTER,
    OTHER_REGISTER,
    FIRST_LOADED
};

struct rule_query {
    const struct unwind_tables *tables;
    uint64_t address;
    uint64_t loaded_from[MAX_LOADS];
    unsigned loads;
    unsigned reads;
    uint64_t readable_pages[CHECKED_PAGES];
    struct cfi_range instructions;
    bool has_procedure; /* libunwind has found the function's entry in the tables */
};

static uint64_t symbolic(uint64_t unknown)
{
    return unknown << UNKNOWN_SHIFT | UINT64_C(1) << (UNKNOWN_SHIFT - 1);
}

static uint64_t unknown_of(uint64_t value)
{
    return value >> UNKNOWN_SHIFT;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                         void *context)
{
    (void)space, (void)write;
    *value = number == PROGRAM_COUNTER ? ((struct rule_query *)context)->address
             : number == UNW_REG_SP    ? symbolic(OUR_STACK_POINTER)
             : number == FRAME_POINTER ? symbolic(OUR_FRAME_POINTER)
             : number == LINK_REGISTER ? symbolic(OUR_LINK_REGISTER)
                                       : symbolic(OTHER_REGISTER);
    return 0;
}

/* Wrong tables may send libunwind anywhere. */
static bool may_read(struct rule_query *query, uint64_t address)
{
    const uint64_t page = address / STACK_PAGE_BYTES;
    uint64_t *known = &query->readable_pages[page % CHECKED_PAGES];

    if (page == 0 || (*known != page && !memory_is_readable(page * STACK_PAGE_BYTES)))
        return false;
    *known = page;
    return true;
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                       void *context)
{
    (void)space, (void)write;
    struct rule_query *query = context;

    if (unknown_of(address) < OUR_STACK_POINTER) {
        if (++query->reads > MAX_READS || !may_read(query, address) ||
            !may_read(query, address + sizeof *value - 1))
            return -UNW_EINVAL;
        memcpy(value, (const void *)address, sizeof *value);
        *value = cfi_word_for_libunwind(query->instructions, address, *value);
        return 0;
    }
    if (query->loads == MAX_LOADS)
        return -UNW_EINVAL;
    query->loaded_from[query->loads] = address;
    *value = symbolic(FIRST_LOADED + query->loads++);
    return 0;
}

static bool search_tables(struct rule_query *query, uint64_t address, unw_proc_info_t *info,
                          int need_unwind_info)
{
    const struct unwind_tables *tables = query->tables;
    const struct eh_frame_header *header = tables->header;
    const struct remote_table index = {.base = (uint64_t)header,
                                       .words =
                                           header->count * sizeof *header->table / sizeof(uint64_t),
                                       .address = (uint64_t)header->table};
    struct table_description table = {
        .start = tables->start, .end = tables->end, .format = UNW_INFO_FORMAT_REMOTE_TABLE};

    memcpy(&table.words[libunwind.table_layout], &index, sizeof index);
    return address >= tables->start && address < tables->end &&
           libunwind.search_table(libunwind.space, address, &table, info, need_unwind_info,
                                  query) == 0;
}

/* No function gives libunwind's version. So it is asked for a function of ours with each layout in
 * turn, which is safe since all its reads are checked. */
static bool find_table_layout(void)
{
    const uint64_t function = (uint64_t)unwinder_derive_rule;
    struct unwind_tables own;

    if (!unwinder_find_tables(function + 1, &own) || !eh_frame_has_index(own.header))
        return false;
    for (unsigned layout = 0; layout < TABLE_LAYOUTS; layout++) {
        PADDED(unw_proc_info_t, 32) info = {0};
        struct rule_query query = {&own};
        libunwind.table_layout = layout;
        if (search_tables(&query, function, &info.value, false) && info.value.start_ip == function)
            return true;
    }
    return false;
}

/* This never returns -UNW_ENOINFO, which would make libunwind guess. */
static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    (void)space;
    struct rule_query *query = context;

    if (!search_tables(query, address, info, need_unwind_info))
        return -UNW_EINVAL;
    query->has_procedure = true;
    return 0;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space, (void)info, (void)context;
}

static int find_generated_code(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)context;
    *list = 0;
    return -UNW_ENOINFO;
}

/* Gives `value` less `base`. Returns false unless both are offsets from the same unknown. */
static bool is_offset_from(uint64_t value, uint64_t base, int32_t *offset)
{
    *offset = (int32_t)(value - base);
    return (int64_t)(value - base) == *offset;
}

/* Where the value was loaded from; 0 if it was not. */
static uint64_t origin_of(const struct rule_query *query, uint64_t value)
{
    const uint64_t load = unknown_of(value) - FIRST_LOADED;

    return load < query->loads && value == symbolic(unknown_of(value)) ? query->loaded_from[load]
                                                                       : 0;
}

static struct unwind_rule rule_from(const struct rule_query *query, uint64_t top,
                                    uint64_t return_address, uint64_t frame_pointer)
{
    const uint64_t our_stack = symbolic(OUR_STACK_POINTER), our_frame = symbolic(OUR_FRAME_POINTER);
    uint64_t return_address_base = top, frame_pointer_base = top;
    struct unwind_rule rule = {UNWIND_NO_FURTHER};

    if (is_offset_from(top, our_stack, &rule.stack_pointer)) {
        rule.kind = UNWIND_BY_STACK_POINTER;
    } else if (is_offset_from(top, our_frame, &rule.stack_pointer)) {
        rule.kind = UNWIND_BY_FRAME_POINTER;
    } else if (is_offset_from(origin_of(query, top), our_frame, &rule.stack_pointer)) {
        rule.kind = UNWIND_REALIGNED;
        frame_pointer_base = our_frame;
    } else if (is_offset_from(origin_of(query, top), our_stack, &rule.stack_pointer)) {
        rule.kind = UNWIND_SIGNAL_FRAME;
        return_address_base = frame_pointer_base = our_stack;
    }
    if (rule.kind == UNWIND_BY_STACK_POINTER && return_address == symbolic(OUR_LINK_REGISTER))
        rule.kind = UNWIND_LEAF;
    else if (!is_offset_from(origin_of(query, return_address), return_address_base,
                             &rule.return_address))
        rule.kind = UNWIND_NO_FURTHER;
    if (frame_pointer != our_frame &&
        !is_offset_from(origin_of(query, frame_pointer), frame_pointer_base, &rule.frame_pointer))
        rule.kind = UNWIND_NO_FURTHER;
    return rule;
}

/* Set while libunwind runs, which is also when it would open its pipe. */
static _Thread_local bool is_deriving;

struct unwind_rule unwinder_derive_rule(const struct unwind_tables *tables, uint64_t return_address)
{
    /* Static, since the cursor of aarch64 was once 32 KiB. */
    static struct rule_query query;
    static PADDED(unw_cursor_t, 8192) padded;
    unw_cursor_t *cursor = &padded.value;
    unw_word_t top, caller, frame_pointer;

    if (!eh_frame_has_index(tables->header))
        return (struct unwind_rule){UNWIND_NO_FURTHER};
    is_deriving = true;
    /* The address before is within the call, which may be the last instruction of its function. */
    query = (struct rule_query){tables, return_address - 1,
                                .instructions = cfi_to_adjust(tables->header, return_address - 1)};
    const int step =
        libunwind.init(cursor, libunwind.space, &query) == 0 ? libunwind.step(cursor) : -1;
    const bool has_caller = step > 0 && query.has_procedure &&
                            libunwind.get_register(cursor, UNW_REG_SP, &top) == 0 &&
                            libunwind.get_register(cursor, UNW_REG_IP, &caller) == 0 &&
                            libunwind.get_register(cursor, FRAME_POINTER, &frame_pointer) == 0;
    is_deriving = false;
    return has_caller ? rule_from(&query, top, caller, frame_pointer)
                      : (struct unwind_rule){UNWIND_NO_FURTHER, step == 0 && query.has_procedure};
}

bool unwinder_recognize_signal_frame(uint64_t return_address, struct unwind_rule *rule)
{
    struct signal_frame_offsets saved;

    if (!find_signal_frame(return_address, &saved))
        return false;
    *rule = (struct unwind_rule){UNWIND_SIGNAL_FRAME, false, saved.stack_pointer,
                                 saved.program_counter, saved.frame_pointer};
    return true;
}

int32_t unwinder_link_register_offset(void)
{
    return SIGNAL_LINK_REGISTER_OFFSET;
}

/* libunwind opens a pipe to test addresses, which we never ask it to do. It is refused, because the
 * program may close any descriptor, or count on which are free. */
DECLARE_REAL(pipe2);

EXPORT int pipe2(int descriptors[2], int flags)
{
    ensure_relocated();
    if (!is_deriving)
        return REAL(pipe2)(descriptors, flags);
    errno = EMFILE;
    return -1;
}

/* libunwind also sets the mask around its locks. All signals are blocked already, and libc would
 * unblock the two that it reserves, whose handlers must not run on a side stack either. */
DECLARE_REAL(sigprocmask);

EXPORT int sigprocmask(int how, const sigset_t *signals, sigset_t *former)
{
    ensure_relocated();
    return is_deriving ? 0 : REAL(sigprocmask)(how, signals, former);
}

bool unwinder_find_tables(uint64_t return_address, struct unwind_tables *tables)
{
    struct dl_find_object found;

    if (!find_object(return_address - 1, &found))
        return false;
    *tables = (struct unwind_tables){(uint64_t)found.dlfo_map_start, (uint64_t)found.dlfo_map_end,
                                     found.dlfo_eh_frame};
    return tables->header;
}

static bool open_library(void)
{
    static PADDED(unw_accessors_t, 32) accessors = {
        {find_procedure, release_procedure, find_generated_code, read_memory, read_register}};
    void *handle = dlopen(libunwind_file(), RTLD_NOW | RTLD_LOCAL);

    if (!handle)
        return false;
    __typeof__(&unw_create_addr_space) create_space = LOOK_UP(handle, unw_create_addr_space);
    libunwind.init = LOOK_UP(handle, unw_init_remote);
    libunwind.step = LOOK_UP(handle, unw_step);
    libunwind.get_register = LOOK_UP(handle, unw_get_reg);
    libunwind.search_table = LOOK_UP(handle, unw_search_table);
    if (!create_space || !libunwind.init || !libunwind.step || !libunwind.get_register ||
        !libunwind.search_table)
        return false;
    is_deriving = true;
    const bool works = (libunwind.space = create_space(&accessors.value, 0)) && find_table_layout();
    is_deriving = false;
    return works;
}

bool unwinder_load(void)
{
    const bool entered = guard_enter();
    const bool loaded = MAY_CALL(mincore) && open_library(); /* libunwind starts with that call */

    (void)dlerror(); /* so that the program's dlerror does not report a failure */
    if (entered)
        guard_leave();
    return loaded;
}
