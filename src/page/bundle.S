/* The strings of bundle.h. */
.macro embed name, file
    .globl \name
\name:
    .incbin "\file"
    .byte 0
.endm

    .section .rodata
    embed bundle_script, viewer.js
    embed bundle_style, viewer.css
    embed bundle_problem, problem.txt

    .section .note.GNU-stack, "", %progbits
