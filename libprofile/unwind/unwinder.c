#include "libprofile/unwind/unwinder.h"

#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "libprofile/arch/unwinding.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/real.h"

#define QUOTED(name) #name
#define LOOK_UP(handle, function) ((__typeof__(&(function)))dlsym(handle, QUOTED(function)))

/* Exported for remote unwinders, but in none of the installed headers. */
#define unw_search_table UNW_OBJ(dwarf_search_unwind_table)
int unw_search_table(unw_addr_space_t space, unw_word_t address, unw_dyn_info_t *table,
                     unw_proc_info_t *info, int need_unwind_info, void *context);

static struct {
    __typeof__(&unw_init_remote) init;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_register;
    __typeof__(&unw_search_table) search_table;
    unw_addr_space_t space;
} libunwind;

/* A symbolic value is an unknown plus an offset. It names the unknown above the bits that real
 * addresses use, so that libunwind can add to it and we can still tell what it is. */
enum { UNKNOWN_SHIFT = 40, MAX_LOADS = 64 };
enum unknown {
    OUR_STACK_POINTER = 1 << 8,
    OUR_FRAME_POINTER,
    OUR_LINK_REGISTER,
    OTHER_REGISTER,
    FIRST_LOADED
};

/* A run of DWARF call frame instructions. */
struct cfi_range {
    const uint8_t *start, *end;
};

struct rule_query {
    const struct unwind_tables *tables;
    uint64_t address;
    uint64_t loaded_from[MAX_LOADS];
    unsigned loads;
    struct cfi_range instructions; /* once libunwind has found them */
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

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                       void *context)
{
    (void)space, (void)write;
    struct rule_query *query = context;

    if (unknown_of(address) < OUR_STACK_POINTER) {
        memcpy(value, (const void *)address, sizeof *value);
        *value = cfi_word_for_libunwind(query->instructions.start, query->instructions.end, address,
                                        *value);
        return 0;
    }
    if (query->loads == MAX_LOADS)
        return -UNW_EINVAL;
    query->loaded_from[query->loads] = address;
    *value = symbolic(FIRST_LOADED + query->loads++);
    return 0;
}

/* What linkers write: 32-bit fields, and a sorted table relative to the header. */
struct eh_frame_header {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    uint32_t frame, count;
    int32_t table[][2];
};
enum { UDATA4 = 0x03, SDATA4 = 0x0b, PC_RELATIVE = 0x10, DATA_RELATIVE = 0x30 };

/* How libunwind's own record of a table's entry begins. */
struct entry_instructions {
    struct cfi_range common, own;
};

/* This never returns -UNW_ENOINFO, which would make libunwind guess. */
static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    struct rule_query *query = context;
    const struct unwind_tables *tables = query->tables;
    const struct eh_frame_header *header = tables->header;
    unw_dyn_info_t table = {
        .start_ip = tables->start,
        .end_ip = tables->end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = (unw_word_t)header,
                  .table_len = header->count * sizeof *header->table / sizeof(unw_word_t),
                  .table_data = (unw_word_t)header->table},
    };

    if (header->frame_encoding != (PC_RELATIVE | SDATA4) || header->count_encoding != UDATA4 ||
        header->table_encoding != (DATA_RELATIVE | SDATA4) || address < tables->start ||
        address >= tables->end ||
        libunwind.search_table(space, address, &table, info, need_unwind_info, context) < 0)
        return -UNW_EINVAL;
    if (need_unwind_info && info->unwind_info)
        query->instructions = ((const struct entry_instructions *)info->unwind_info)->own;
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
    /* These are static, since they are too large for the smallest stacks. */
    static struct rule_query query;
    static unw_cursor_t cursor;
    unw_word_t top, caller, frame_pointer;

    /* The address before is within the call, which may be the last instruction of its function. */
    query = (struct rule_query){tables, return_address - 1};
    is_deriving = true;
    const bool has_caller = libunwind.init(&cursor, libunwind.space, &query) == 0 &&
                            libunwind.step(&cursor) > 0 &&
                            libunwind.get_register(&cursor, UNW_REG_SP, &top) == 0 &&
                            libunwind.get_register(&cursor, UNW_REG_IP, &caller) == 0 &&
                            libunwind.get_register(&cursor, FRAME_POINTER, &frame_pointer) == 0;
    is_deriving = false;
    return has_caller ? rule_from(&query, top, caller, frame_pointer)
                      : (struct unwind_rule){UNWIND_NO_FURTHER};
}

bool unwinder_recognize_signal_frame(uint64_t return_address, struct unwind_rule *rule)
{
    struct signal_frame_offsets saved;

    if (!find_signal_frame(return_address, &saved))
        return false;
    *rule = (struct unwind_rule){UNWIND_SIGNAL_FRAME, saved.stack_pointer, saved.program_counter,
                                 saved.frame_pointer};
    return true;
}

uint64_t unwinder_link_register(uint64_t signal_frame)
{
    return saved_link_register(signal_frame);
}

/* libunwind opens a pipe to test addresses, which we never ask it to do. It is refused, because the
 * program may close any descriptor, or count on which are free. */
DECLARE_REAL(pipe2);

EXPORT int pipe2(int descriptors[2], int flags)
{
    if (!is_deriving)
        return REAL(pipe2)(descriptors, flags);
    errno = EMFILE;
    return -1;
}

#ifdef DLFO_EH_SEGMENT_TYPE

/* This takes no lock, so one that a fork left held cannot stop it. */
bool unwinder_find_tables(uint64_t return_address, struct unwind_tables *tables)
{
    struct dl_find_object found;

    if (_dl_find_object((void *)(return_address - 1), &found) != 0)
        return false;
    *tables = (struct unwind_tables){(uint64_t)found.dlfo_map_start, (uint64_t)found.dlfo_map_end,
                                     found.dlfo_eh_frame};
    return tables->header;
}

#else

static int take_if_contains(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct unwind_tables *tables = context, found = {0};

    for (const Elf64_Phdr *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        const uint64_t start = module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_GNU_EH_FRAME)
            found.header = (const void *)start;
        if (part->p_type == PT_LOAD && tables->start - start < part->p_memsz)
            found = (struct unwind_tables){start, start + part->p_memsz, found.header};
    }
    if (found.end)
        *tables = found;
    return found.end != 0;
}

bool unwinder_find_tables(uint64_t return_address, struct unwind_tables *tables)
{
    *tables = (struct unwind_tables){return_address - 1};
    return dl_iterate_phdr(take_if_contains, tables) && tables->header;
}

#endif

static bool open_library(void)
{
    static unw_accessors_t accessors = {find_procedure, release_procedure, find_generated_code,
                                        read_memory, read_register};
    void *handle = dlopen(LIBUNWIND_NAME, RTLD_NOW | RTLD_LOCAL);

    if (!handle)
        return false;
    __typeof__(&unw_create_addr_space) create_space = LOOK_UP(handle, unw_create_addr_space);
    libunwind.init = LOOK_UP(handle, unw_init_remote);
    libunwind.step = LOOK_UP(handle, unw_step);
    libunwind.get_register = LOOK_UP(handle, unw_get_reg);
    libunwind.search_table = LOOK_UP(handle, unw_search_table);
    return create_space && libunwind.init && libunwind.step && libunwind.get_register &&
           libunwind.search_table && (libunwind.space = create_space(&accessors, 0));
}

bool unwinder_load(void)
{
    const bool entered = guard_enter();
    const bool loaded = open_library();

    (void)dlerror(); /* so that the program's dlerror does not report a failure */
    if (entered)
        guard_leave();
    return loaded;
}
