# Two functions that no compiler would write, for the planner alone.

    .text
# Each of its branches needs the frame's size, from a long unwind table.
    .cfi_startproc
    mov $1, %eax
    .rept 150000
    .cfi_def_cfa_offset 16
    nop
    .cfi_def_cfa_offset 24
    jz 2f
    .endr
    ud2
    .cfi_endproc

# It has very many parts, each with an indirect jump.
2:  .cfi_startproc
    mov $1, %eax
    .rept 100000
    jz 1f
    .subsection 1
1:  .cfi_startproc
    jmp *%rax
    .cfi_endproc
    .subsection 0
    .endr
    ud2
    .cfi_endproc
    int3

    .section .note.GNU-stack, "", @progbits
