MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 64K
}
REGION_ALIAS("MSHOT_FLASH", FLASH);
REGION_ALIAS("MSHOT_RAM", RAM);
ENTRY(Reset_Handler)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    INCLUDE microshot.ld
    .data : ALIGN(8) { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
    data_image = LOADADDR(.data);
    .bss : { bss_start = .; *(.bss*) *(COMMON) end = .; } > RAM
}
