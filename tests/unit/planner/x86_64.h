/* Pieces of code for the samples. */
#ifndef TESTS_UNIT_PLANNER_X86_64_H
#define TESTS_UNIT_PLANNER_X86_64_H

#include "tests/unit/planner/listing.h"

#define EXPECT_PLAN(text, expected) EXPECT_LISTING(EM_X86_64, text, expected)

/* mov $1, %eax and the like, which are just as long as a jump. */
#define MOV1 " b8 01 00 00 00 "
#define MOV2 " b8 02 00 00 00 "
#define MOV3 " b8 03 00 00 00 "

#define PADDING " cc*4 "
#define SYSCALL " 0f 05 "

/* Code that is neither padding nor a host, and that no hop reaches across. */
#define SYSCALLS8 SYSCALL SYSCALL SYSCALL SYSCALL SYSCALL SYSCALL SYSCALL SYSCALL
#define NO_ROOM SYSCALLS8 SYSCALLS8 SYSCALLS8 SYSCALLS8 SYSCALLS8 SYSCALLS8 SYSCALLS8 SYSCALLS8

/* The usual start of `f`, and its stub. */
#define START MOV1 "body: "
#define ENTERS "f: ENTER b8 01 00 00 00 jump body"

/* A function to call or jump to, which is not patched. */
#define CALLEE " | g: @skip: @pointer: 0f 0b "

#define OFFSET_SWITCH LEA_RDX(table) "48 63 04 8a 48 01 d0 switch:" JUMP_TO_RAX

#endif
