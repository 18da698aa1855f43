/* fxtprof.h: a program's own events in an fxtprof trace. For C99 and C++11 or later, with gcc or
 * clang.
 *
 *     void handle(struct request *request)
 *     {
 *         FXTPROF_DURATION("net", "handle", FXTPROF_UINT64("id", request->id));
 *         FXTPROF_COUNTER("net", "queue", 0, FXTPROF_INT32("length", queue_length()));
 *     }
 *
 * Nothing need be linked. Events are recorded when libfxtprof.so is preloaded, or linked with
 * -lfxtprof; without it each costs one branch. With NFXTPROF defined they leave no code at all.
 *
 * - `category`, `name` and the names of arguments are C strings. They are copied, so they need
 *   not outlive the statement. Literals are the fastest: the library learns them once.
 * - `category` is evaluated once if the library is there. Nothing after it is evaluated unless
 *   that category is being recorded (see the setting CATEGORIES).
 * - `...` stands for up to 15 arguments, made with the macros under "Arguments".
 * - All of it may be used on any thread and after a fork, and keeps errno. All but FXTPROF_LOG may
 *   be used in a signal handler.
 *
 * Names that end in an underscore are private. */
#ifndef FXTPROF_H
#define FXTPROF_H

#include <stddef.h>
#include <stdint.h>

/* Durations
 *
 * FXTPROF_DURATION(category, name, ...) is a declaration, and lasts to the end of its block. That
 * includes an exception, though in C only with -fexceptions.
 *
 * FXTPROF_DURATION_BEGIN(category, name, ...) lasts until the same thread comes to
 * FXTPROF_DURATION_END(category, name, ...) with the same category and name. The slice gets the
 * arguments of both. If it does not nest with the calls and durations around it, as when its ends
 * are in different functions, it is shown on a track of its own.
 *
 * A duration that a longjmp, a stop or the death of its thread cuts short ends there, with the
 * argument `unfinished`. An end without a beginning is ignored. */
#define FXTPROF_DURATION(...)                                                                      \
    uint64_t FXTPROF_JOIN_(fxtprof_scope_, __COUNTER__) FXTPROF_SCOPED_ =                          \
        FXTPROF_EVENT_(FXTPROF_KIND_BEGIN_, 0, __VA_ARGS__, FXTPROF_LAST_)
#define FXTPROF_DURATION_BEGIN(...)                                                                \
    (void)FXTPROF_EVENT_(FXTPROF_KIND_BEGIN_, 0, __VA_ARGS__, FXTPROF_LAST_)
#define FXTPROF_DURATION_END(...)                                                                  \
    (void)FXTPROF_EVENT_(FXTPROF_KIND_END_, 0, __VA_ARGS__, FXTPROF_LAST_)

/* FXTPROF_INSTANT(category, name, ...): a moment on this thread. */
#define FXTPROF_INSTANT(...)                                                                       \
    (void)FXTPROF_EVENT_(FXTPROF_KIND_INSTANT_, 0, __VA_ARGS__, FXTPROF_LAST_)

/* FXTPROF_COUNTER(category, name, id, ...): a sample of each numeric argument. The id, a uint64_t,
 * tells apart counters of one name in a process. */
#define FXTPROF_COUNTER(...) FXTPROF_WITH_ID_(FXTPROF_KIND_COUNTER_, __VA_ARGS__, FXTPROF_LAST_)

/* FXTPROF_ASYNC_*(category, name, id, ...): work that is not bound to a thread, on a track of its
 * own. Events of one process belong together if they have the same category and id. */
#define FXTPROF_ASYNC_BEGIN(...)                                                                   \
    FXTPROF_WITH_ID_(FXTPROF_KIND_ASYNC_BEGIN_, __VA_ARGS__, FXTPROF_LAST_)
#define FXTPROF_ASYNC_INSTANT(...)                                                                 \
    FXTPROF_WITH_ID_(FXTPROF_KIND_ASYNC_INSTANT_, __VA_ARGS__, FXTPROF_LAST_)
#define FXTPROF_ASYNC_END(...) FXTPROF_WITH_ID_(FXTPROF_KIND_ASYNC_END_, __VA_ARGS__, FXTPROF_LAST_)

/* FXTPROF_FLOW_*(category, name, id, ...): arrows from the duration or call around one event to
 * that around the next of the same category and id, in any thread or process. Use it before handing
 * the work over, and after taking it. An id may be used again once its flow has ended. */
#define FXTPROF_FLOW_BEGIN(...)                                                                    \
    FXTPROF_WITH_ID_(FXTPROF_KIND_FLOW_BEGIN_, __VA_ARGS__, FXTPROF_LAST_)
#define FXTPROF_FLOW_STEP(...) FXTPROF_WITH_ID_(FXTPROF_KIND_FLOW_STEP_, __VA_ARGS__, FXTPROF_LAST_)
#define FXTPROF_FLOW_END(...) FXTPROF_WITH_ID_(FXTPROF_KIND_FLOW_END_, __VA_ARGS__, FXTPROF_LAST_)

/* FXTPROF_LOG(format, ...): a message, as for printf, in the category "log". Cut at 1023 bytes. */
#define FXTPROF_LOG(...)                                                                           \
    (void)(FXTPROF_CATEGORY_ENABLED("log") && (fxtprof_runtime_()->print(__VA_ARGS__), 0))

/* Attaches bytes to the trace. Cut at 1 MiB. */
#define FXTPROF_ATTACH_BLOB(category, name, data, size)                                            \
    (void)FXTPROF_EVENT_(FXTPROF_KIND_BLOB_, 0, category, name, FXTPROF_BLOB("data", data, size),  \
                         FXTPROF_LAST_)

/* FXTPROF_NAME_OBJECT(category, name, pointer, ...): says what lies at an address. */
#define FXTPROF_NAME_OBJECT(...) FXTPROF_WITH_POINTER_(__VA_ARGS__, FXTPROF_LAST_)

/* Whether the category is being recorded now. */
#define FXTPROF_CATEGORY_ENABLED(category)                                                         \
    __extension__({                                                                                \
        FXTPROF_STATIC_ uint64_t fxtprof_site_ = 0;                                                \
        FXTPROF_IS_LOADED_ && (FXTPROF_LOOK_UP_(category, FXTPROF_NONE_) & FXTPROF_ON_) != 0;      \
    })

/* Arguments
 *
 * FXTPROF_ARG chooses among the others by the type of its value. The strings and blobs of one event
 * are cut at 30,000 bytes in all, and names at 255. A null string is an empty one. */
#define FXTPROF_NULL(name) fxtprof_bits_(FXTPROF_TYPE_NULL_, name, 0)
#define FXTPROF_BOOL(name, value) fxtprof_bool_(name, !!(value))
#define FXTPROF_INT32(name, value) fxtprof_int32_(name, FXTPROF_CAST_(int32_t, value))
#define FXTPROF_UINT32(name, value) fxtprof_uint32_(name, FXTPROF_CAST_(uint32_t, value))
#define FXTPROF_INT64(name, value) fxtprof_int64_(name, FXTPROF_CAST_(int64_t, value))
#define FXTPROF_UINT64(name, value) fxtprof_uint64_(name, FXTPROF_CAST_(uint64_t, value))
#define FXTPROF_DOUBLE(name, value) fxtprof_double_(name, FXTPROF_CAST_(double, value))
#define FXTPROF_POINTER(name, value) fxtprof_pointer_(name, value)
#define FXTPROF_STRING(name, text) fxtprof_string_(name, text)
/* For text that need not be terminated. */
#define FXTPROF_STRING_N(name, text, length)                                                       \
    fxtprof_bytes_(FXTPROF_TYPE_STRING_, name, text, length)
#define FXTPROF_BLOB(name, data, size) fxtprof_bytes_(FXTPROF_TYPE_BLOB_, name, data, size)
/* The id of a process or a thread. */
#define FXTPROF_KOID(name, value)                                                                  \
    fxtprof_bits_(FXTPROF_TYPE_KOID_, name, FXTPROF_CAST_(uint64_t, value))
#define FXTPROF_ARG(name, value) FXTPROF_BY_TYPE_(value)(name, value)

/* Control
 *
 * Each acts on the whole session and returns 1 once it is done, or 0 if it was refused or the
 * program is not being traced. */
#define FXTPROF_INLINE_ static inline __attribute__((always_inline, no_instrument_function, unused))

FXTPROF_INLINE_ int fxtprof_start(void);
FXTPROF_INLINE_ int fxtprof_stop(void);

/* Has the trace so far written beside the output file, as out.1.fxt, out.2.fxt and so on. It
 * returns when the buffers have been copied. Snapshots are limited in rate and number. */
FXTPROF_INLINE_ int fxtprof_snapshot(void);

/* Tells whoever watches the session; the flight recorder also takes a snapshot. The name is cut at
 * 14 bytes. */
FXTPROF_INLINE_ int fxtprof_alert(const char *name);

/* The rest is the binary interface, and the macros' way to it.
 *
 * The library exports one table. Entries are only ever added at its end, and `size` says how many
 * it has. It passes over kinds, types and commands that it does not know. */

enum {
    FXTPROF_KIND_INSTANT_,
    FXTPROF_KIND_COUNTER_,
    FXTPROF_KIND_BEGIN_,
    FXTPROF_KIND_END_,
    FXTPROF_KIND_ASYNC_BEGIN_,
    FXTPROF_KIND_ASYNC_INSTANT_,
    FXTPROF_KIND_ASYNC_END_,
    FXTPROF_KIND_FLOW_BEGIN_,
    FXTPROF_KIND_FLOW_STEP_,
    FXTPROF_KIND_FLOW_END_,
    FXTPROF_KIND_BLOB_,
    FXTPROF_KIND_OBJECT_
};

/* As the trace format numbers them. */
enum {
    FXTPROF_TYPE_NULL_,
    FXTPROF_TYPE_INT32_,
    FXTPROF_TYPE_UINT32_,
    FXTPROF_TYPE_INT64_,
    FXTPROF_TYPE_UINT64_,
    FXTPROF_TYPE_DOUBLE_,
    FXTPROF_TYPE_STRING_,
    FXTPROF_TYPE_POINTER_,
    FXTPROF_TYPE_KOID_,
    FXTPROF_TYPE_BOOL_,
    FXTPROF_TYPE_BLOB_
};

enum { FXTPROF_START_, FXTPROF_STOP_, FXTPROF_SNAPSHOT_, FXTPROF_ALERT_ };

#define FXTPROF_ON_ 1U
#define FXTPROF_TERMINATED_ UINT64_MAX

struct fxtprof_arg {
    uint64_t type;
    const char *name;
    uint64_t bits;    /* the value, or the size of `data`, or FXTPROF_TERMINATED_ */
    const void *data; /* of a string or a blob */
};

struct fxtprof_runtime {
    size_t size; /* 0 until the loader has relocated the table, as an ifunc resolver may find it */

    /* Gives the site's state, which has FXTPROF_ON_ set if the category is being recorded. `site`
     * is the library's to use: a word, zero at first, that always comes with the same strings.
     * Without one, `name` must be null. */
    uint64_t (*look_up)(uint64_t *site, const char *category, const char *name);

    /* `name` is null if it was looked up. For a beginning, gives the state for its end. An end
     * is passed on even if the site is off. */
    uint64_t (*record)(uint64_t site_state, unsigned kind, const char *name, uint64_t id,
                       const struct fxtprof_arg *args, size_t count);

    void (*print)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    int (*control)(unsigned command, const char *text);
};

#ifdef __cplusplus
#define FXTPROF_CAST_(type, value) fxtprof_cast_<type>(value)
#define FXTPROF_ADDRESS_(pointer) reinterpret_cast<uintptr_t>(pointer)
#define FXTPROF_NONE_ nullptr
extern "C++" {
template <class To, class From> FXTPROF_INLINE_ To fxtprof_cast_(From value)
{
    return static_cast<To>(value);
}
}
#else
#define FXTPROF_CAST_(type, value) ((type)(value))
#define FXTPROF_ADDRESS_(pointer) ((uintptr_t)(pointer))
#define FXTPROF_NONE_ NULL
#endif

#if !defined(NFXTPROF) && defined(__linux__) && defined(__LP64__) &&                               \
    (defined(__x86_64__) || defined(__aarch64__))
#define FXTPROF_IS_LOADED_                                                                         \
    (__builtin_expect(fxtprof_runtime_() != FXTPROF_NONE_, 0) && fxtprof_runtime_()->size != 0)
#define FXTPROF_STATIC_ static
#define FXTPROF_SCOPED_ __attribute__((cleanup(fxtprof_end_scope_), unused))

/* A weak declaration would do only in position-independent code: elsewhere the linker settles it as
 * null. And under --as-needed a weak reference does not keep -lfxtprof, so this also names a symbol
 * that both the library and libc define. */
FXTPROF_INLINE_ const struct fxtprof_runtime *fxtprof_runtime_(void)
{
    const struct fxtprof_runtime *runtime;

    __asm__(".weak fxtprof_runtime_1\n\t"
#ifdef __x86_64__
            "{movq fxtprof_runtime_1@GOTPCREL(%%rip), %0"
            "|mov %0, QWORD PTR [rip + fxtprof_runtime_1@GOTPCREL]}\n\t"
#else
            "adrp %0, :got:fxtprof_runtime_1\n\t"
            "ldr %0, [%0, :got_lo12:fxtprof_runtime_1]\n\t"
#endif
            ".globl __cyg_profile_func_exit"
            : "=r"(runtime));
    return runtime;
}
#else
#define FXTPROF_IS_LOADED_ 0
#define FXTPROF_STATIC_
#define FXTPROF_SCOPED_ __attribute__((unused))

FXTPROF_INLINE_ const struct fxtprof_runtime *fxtprof_runtime_(void)
{
    return FXTPROF_NONE_;
}
#endif

FXTPROF_INLINE_ struct fxtprof_arg fxtprof_bytes_(uint64_t type, const char *name, const void *data,
                                                  uint64_t size)
{
    struct fxtprof_arg arg = {type, name, size, data};
    return arg;
}

FXTPROF_INLINE_ struct fxtprof_arg fxtprof_bits_(uint64_t type, const char *name, uint64_t bits)
{
    return fxtprof_bytes_(type, name, FXTPROF_NONE_, bits);
}

#define FXTPROF_MAKER_(maker, value_type, type, bits)                                              \
    FXTPROF_INLINE_ struct fxtprof_arg maker(const char *name, value_type value)                   \
    {                                                                                              \
        return fxtprof_bits_(type, name, bits);                                                    \
    }
FXTPROF_MAKER_(fxtprof_bool_, int, FXTPROF_TYPE_BOOL_, value != 0)
FXTPROF_MAKER_(fxtprof_int32_, int32_t, FXTPROF_TYPE_INT32_, FXTPROF_CAST_(uint64_t, value))
FXTPROF_MAKER_(fxtprof_uint32_, uint32_t, FXTPROF_TYPE_UINT32_, value)
FXTPROF_MAKER_(fxtprof_int64_, int64_t, FXTPROF_TYPE_INT64_, FXTPROF_CAST_(uint64_t, value))
FXTPROF_MAKER_(fxtprof_uint64_, uint64_t, FXTPROF_TYPE_UINT64_, value)
FXTPROF_MAKER_(fxtprof_pointer_, const volatile void *, FXTPROF_TYPE_POINTER_,
               FXTPROF_ADDRESS_(value))

FXTPROF_INLINE_ struct fxtprof_arg fxtprof_double_(const char *name, double value)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return fxtprof_bits_(FXTPROF_TYPE_DOUBLE_, name, bits);
}

FXTPROF_INLINE_ struct fxtprof_arg fxtprof_string_(const char *name, const char *text)
{
    return fxtprof_bytes_(FXTPROF_TYPE_STRING_, name, text, FXTPROF_TERMINATED_);
}

/* `args` ends with one that only keeps the list from being empty. */
FXTPROF_INLINE_ uint64_t fxtprof_record_(uint64_t site_state, unsigned kind, const char *name,
                                         uint64_t id, const struct fxtprof_arg *args, size_t count)
{
    return fxtprof_runtime_()->record(site_state, kind, name, id, count > 1 ? args : FXTPROF_NONE_,
                                      count - 1);
}

FXTPROF_INLINE_ void fxtprof_end_(uint64_t site_state)
{
    if (FXTPROF_IS_LOADED_)
        fxtprof_record_(site_state, FXTPROF_KIND_END_, FXTPROF_NONE_, 0, FXTPROF_NONE_, 1);
}

FXTPROF_INLINE_ void fxtprof_end_scope_(const uint64_t *site_state)
{
    if (__builtin_expect(*site_state != 0, 0))
        fxtprof_end_(*site_state);
}

#define FXTPROF_CONTROL_(command, text)                                                            \
    (FXTPROF_IS_LOADED_ && fxtprof_runtime_()->control(command, text))

FXTPROF_INLINE_ int fxtprof_start(void)
{
    return FXTPROF_CONTROL_(FXTPROF_START_, FXTPROF_NONE_);
}

FXTPROF_INLINE_ int fxtprof_stop(void)
{
    return FXTPROF_CONTROL_(FXTPROF_STOP_, FXTPROF_NONE_);
}

FXTPROF_INLINE_ int fxtprof_snapshot(void)
{
    return FXTPROF_CONTROL_(FXTPROF_SNAPSHOT_, FXTPROF_NONE_);
}

FXTPROF_INLINE_ int fxtprof_alert(const char *name)
{
    return FXTPROF_CONTROL_(FXTPROF_ALERT_, name);
}

#ifdef __cplusplus
/* One expression, so that a temporary such as `std::to_string(n).c_str()` lasts long enough. */
#define FXTPROF_RECORD_(kind, name, id, ...)                                                       \
    fxtprof_result_ = fxtprof_record_list_(fxtprof_state_, kind, name, id, {__VA_ARGS__})
#define FXTPROF_BY_TYPE_(value) fxtprof_any_

extern "C++" {
template <size_t Count>
FXTPROF_INLINE_ uint64_t fxtprof_record_list_(uint64_t site_state, unsigned kind, const char *name,
                                              uint64_t id, const fxtprof_arg (&args)[Count])
{
    static_assert(Count <= 16, "an event has at most 15 arguments");
    return fxtprof_record_(site_state, kind, name, id, args, Count);
}

#define FXTPROF_OVERLOAD_(type, maker)                                                             \
    FXTPROF_INLINE_ fxtprof_arg fxtprof_any_(const char *name, type value)                         \
    {                                                                                              \
        return maker(name, value);                                                                 \
    }
FXTPROF_OVERLOAD_(bool, fxtprof_bool_)
FXTPROF_OVERLOAD_(int, fxtprof_int32_)
FXTPROF_OVERLOAD_(unsigned, fxtprof_uint32_)
FXTPROF_OVERLOAD_(long, fxtprof_int64_)
FXTPROF_OVERLOAD_(unsigned long, fxtprof_uint64_)
FXTPROF_OVERLOAD_(long long, fxtprof_int64_)
FXTPROF_OVERLOAD_(unsigned long long, fxtprof_uint64_)
FXTPROF_OVERLOAD_(double, fxtprof_double_)
FXTPROF_OVERLOAD_(const char *, fxtprof_string_)
FXTPROF_OVERLOAD_(const volatile void *, fxtprof_pointer_)

/* std::string, std::string_view and their like. */
template <class Text>
FXTPROF_INLINE_ auto fxtprof_any_(const char *name, const Text &text)
    -> decltype(fxtprof_string_(name, text.data() + text.length()))
{
    return FXTPROF_STRING_N(name, text.data(), text.length());
}
}
#else
#define FXTPROF_RECORD_(kind, name, id, ...)                                                       \
    const struct fxtprof_arg fxtprof_args_[] = {__VA_ARGS__};                                      \
    _Static_assert(sizeof fxtprof_args_ <= 16 * sizeof *fxtprof_args_,                             \
                   "an event has at most 15 arguments");                                           \
    fxtprof_result_ = fxtprof_record_(fxtprof_state_, kind, name, id, fxtprof_args_,               \
                                      sizeof fxtprof_args_ / sizeof *fxtprof_args_)
/* clang-format off */
#define FXTPROF_BY_TYPE_(value)                                                                    \
    __extension__ _Generic((value),                                                                \
        _Bool: fxtprof_bool_, char: fxtprof_int32_,                                                \
        signed char: fxtprof_int32_, unsigned char: fxtprof_int32_,                                \
        short: fxtprof_int32_, unsigned short: fxtprof_int32_,                                     \
        int: fxtprof_int32_, unsigned: fxtprof_uint32_,                                            \
        long: fxtprof_int64_, unsigned long: fxtprof_uint64_,                                      \
        long long: fxtprof_int64_, unsigned long long: fxtprof_uint64_,                            \
        float: fxtprof_double_, double: fxtprof_double_,                                           \
        char *: fxtprof_string_, const char *: fxtprof_string_,                                    \
        default: fxtprof_pointer_)
/* clang-format on */
#endif

#define FXTPROF_PASTE_(left, right) left##right
#define FXTPROF_JOIN_(left, right) FXTPROF_PASTE_(left, right)
#define FXTPROF_LAST_ FXTPROF_NULL(FXTPROF_NONE_)

/* Of a pointer, __builtin_constant_p is true only for a literal, however much is inlined. */
#define FXTPROF_ARE_LITERAL_(category, name)                                                       \
    (__builtin_constant_p(category) & __builtin_constant_p(name))
#define FXTPROF_LOOK_UP_(category, name)                                                           \
    fxtprof_runtime_()->look_up(__builtin_constant_p(category) ? &fxtprof_site_ : FXTPROF_NONE_,   \
                                category, name)

#define FXTPROF_EVENT_(kind, id, category, name, ...)                                              \
    __extension__({                                                                                \
        uint64_t fxtprof_result_ = 0;                                                              \
        if (FXTPROF_IS_LOADED_) {                                                                  \
            FXTPROF_STATIC_ uint64_t fxtprof_site_ = 0;                                            \
            const int fxtprof_literal_ = FXTPROF_ARE_LITERAL_(category, name);                     \
            const uint64_t fxtprof_state_ =                                                        \
                FXTPROF_LOOK_UP_(category, fxtprof_literal_ ? (name) : FXTPROF_NONE_);             \
            if (fxtprof_state_ & FXTPROF_ON_) {                                                    \
                FXTPROF_RECORD_(kind, fxtprof_literal_ ? FXTPROF_NONE_ : (name),                   \
                                FXTPROF_CAST_(uint64_t, id), __VA_ARGS__);                         \
            } else if ((kind) == FXTPROF_KIND_END_) {                                              \
                fxtprof_end_(fxtprof_state_);                                                      \
            }                                                                                      \
        }                                                                                          \
        fxtprof_result_;                                                                           \
    })

#define FXTPROF_WITH_ID_(kind, category, name, id, ...)                                            \
    (void)FXTPROF_EVENT_(kind, id, category, name, __VA_ARGS__)
#define FXTPROF_WITH_POINTER_(category, name, pointer, ...)                                        \
    FXTPROF_WITH_ID_(FXTPROF_KIND_OBJECT_, category, name, FXTPROF_ADDRESS_(pointer), __VA_ARGS__)

#endif
