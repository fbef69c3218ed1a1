.include "macros.s"

program 0
    s_nop 0
    .long 0xbfff0000                        // No SOPP instruction has this opcode.
    s_endpgm

program 1
forever:
    s_branch forever

program 2
