/* The layout on every board. The Makefile gives the addresses and sizes. */
MEMORY {
    FLASH (rx) : ORIGIN = flash_start, LENGTH = flash_bytes
    RAM (rw) : ORIGIN = ram_start, LENGTH = ram_bytes
}
REGION_ALIAS("MSHOT_FLASH", FLASH);
REGION_ALIAS("MSHOT_RAM", RAM);

ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text .text.*) } > FLASH
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > FLASH
    .task_stacks (NOLOAD) : { *(.task_stacks) } > RAM

    INCLUDE microshot.ld

    .noinit (NOLOAD) : { *(.noinit) } > RAM
    .data : ALIGN(16) {
        data_start = .;
        *(.data .data.* .sdata .sdata.*)
        data_end = ALIGN(4);
    } > RAM AT > FLASH
    data_image = LOADADDR(.data);
    .bss (NOLOAD) : ALIGN(16) {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.* COMMON)
        bss_end = ALIGN(4);
    } > RAM
    main_stack_end = ORIGIN(RAM) + LENGTH(RAM);

    /DISCARD/ : { *(.ARM.exidx*) }
}
