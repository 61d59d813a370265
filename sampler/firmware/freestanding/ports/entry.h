/* For each port's entry.S. */
#ifndef SAMPLER_FIRMWARE_PORTS_ENTRY_H
#define SAMPLER_FIRMWARE_PORTS_ENTRY_H

/* clang-format off */
    .cfi_sections .debug_frame

    .macro function name, section=.text
    .section \section, "ax", %progbits
    .balign 4
    .global \name
    .type \name, %function
\name:
    .cfi_startproc
    .endm

    .macro end_function name
    .cfi_endproc
    .size \name, . - \name
    .endm

/* The linker warns unless all objects have it or none does. */
#if defined(__linux__) || defined(__clang__)
    .section .note.GNU-stack, "", %progbits
#endif
/* clang-format on */

#endif
