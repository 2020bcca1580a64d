ENTRY(reset)

MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) } > FLASH
  /* The weights have a section of their own, so they could go to external flash instead. */
  .weights : { *(.rodata.digits_weights) } > FLASH
  .rodata : { *(.rodata*) } > FLASH
  .bss : { bss_start = .; *(.bss*) bss_end = .; } > RAM
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
