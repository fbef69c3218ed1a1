// Programs of test_unusual.c, in the order of its `enum program`.
.include "kernel.inc"

// Wave64. Each half of the wave makes one trip, and notes which trip it was.
.org 0x000
    s_mov_b32 s7, 0
    v_mov_b32 v1, 0
    s_subvector_loop_begin s8, both_halves_done
half:
    s_add_u32 s7, s7, 1
    v_add_nc_u32 v1, s7, v1
    s_subvector_loop_end s8, half
both_halves_done:
    store_at_thread v1

// One wave. GDS word 4 is set to 100, every lane adds 2, and the wave then adds 7 in order.
.org 0x100
    s_mov_b32 m0, 0x100
    v_mov_b32 v1, 16
    v_mov_b32 v2, 100
    ds_write_b32 v1, v2 gds
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v2, 2
    ds_add_u32 v1, v2 gds
    s_waitcnt lgkmcnt(0)
    s_mov_b32 m0, 0
    v_mov_b32 v2, 7
    ds_ordered_count v3, v2 offset:0x310 gds
    s_waitcnt lgkmcnt(0)
    s_mov_b32 m0, 0x100
    ds_read_b32 v2, v1 gds
    s_waitcnt lgkmcnt(0)
    v_lshl_or_b32 v1, v3, 16, v2
    store_at_thread v1

// The wave's number, plus 100 for each clock that did not run backward.
.org 0x200
    s_get_waveid_in_workgroup s7
    s_memtime s[8:9]
    s_memrealtime s[12:13]
    s_waitcnt lgkmcnt(0)
    s_memtime s[10:11]
    s_memrealtime s[14:15]
    s_waitcnt lgkmcnt(0)
.irp pair, 8, 12
    s_sub_u32 s16, s[\pair + 2], s[\pair]
    s_subb_u32 s16, s[\pair + 3], s[\pair + 1]
    s_cselect_b32 s16, 0, 100
    s_add_u32 s7, s7, s16
.endr
    v_mov_b32 v1, s7
    store_at_thread v1

// The input goes straight to LDS at byte 64, and is read back in reverse.
.org 0x300
    s_mov_b64 s[8:9], s[2:3]
    s_movk_i32 s10, 128
    s_mov_b32 s11, 0x31016fac
    s_mov_b32 m0, 64
    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v1, s[8:11], 0 offen lds
    s_waitcnt vmcnt(0)
    v_xor_b32 v1, 124, v1
    ds_read_b32 v1, v1 offset:64
    s_waitcnt lgkmcnt(0)
    store_at_thread v1

// The Fibonacci number s4, by a function that calls itself twice. Its stack is in the lanes of v2.
.org 0x400
    s_mov_b32 s7, 0
    s_mov_b32 m0, 0
    v_mov_b32 v2, 0
    s_call_b64 s[30:31], fibonacci
    v_add_nc_u32 v1, s7, v0
    store_at_thread v1
fibonacci:
    s_cmp_lt_u32 s4, 2
    s_cbranch_scc0 recurse
    s_add_u32 s7, s7, s4
    s_setpc_b64 s[30:31]
recurse:
    v_writelane_b32 v2, s30, m0
    s_add_u32 m0, m0, 1
    s_sub_u32 s4, s4, 1
    s_call_b64 s[30:31], fibonacci
    s_sub_u32 s4, s4, 1
    s_call_b64 s[30:31], fibonacci
    s_add_u32 s4, s4, 2
    s_sub_u32 m0, m0, 1
    v_readlane_b32 s30, v2, m0
    s_setpc_b64 s[30:31]

// 1,024 threads fill 64 KiB of LDS. Odd waves then end, and even ones read the far end's words.
.org 0x500
    v_lshlrev_b32 v1, 6, v0
    ds_write_b32 v1, v0 offset:60
    s_waitcnt lgkmcnt(0)
    s_barrier
    v_readfirstlane_b32 s7, v0
    s_bitcmp1_b32 s7, 5
    s_cbranch_scc0 stay
    s_endpgm
stay:
    s_barrier
    v_xor_b32 v1, 0xffc0, v1
    ds_read_b32 v1, v1 offset:60
    s_waitcnt lgkmcnt(0)
    store_at_thread v1

// Each lane takes the descriptor that the input's word for it numbers, from a table at byte 256.
.org 0x600
    v_lshlrev_b32 v1, 2, v0
    global_load_dword v2, v1, s[2:3]
    s_mov_b32 s12, exec_lo
    s_waitcnt vmcnt(0)
next_descriptor:
    v_readfirstlane_b32 s7, v2
    v_cmp_eq_u32 vcc_lo, s7, v2
    s_and_saveexec_b32 s13, vcc_lo
    s_lshl4_add_u32 s7, s7, 256
    s_load_dwordx4 s[8:11], s[2:3], s7
    s_waitcnt lgkmcnt(0)
    buffer_load_dword v3, v1, s[8:11], 0 offen
    s_xor_b32 exec_lo, exec_lo, s13
    s_cbranch_execnz next_descriptor
    s_mov_b32 exec_lo, s12
    s_waitcnt vmcnt(0)
    store_at_thread v3

// No debugger is attached, so none of these is taken.
.org 0x700
    v_mov_b32 v1, 1
.irp who, sys, user, sys_or_user, sys_and_user
    s_cbranch_cdbg\who debugged
.endr
    v_mov_b32 v1, 2
debugged:
    store_at_thread v1

.org 0x800
    s_trap 2
.org 0x900
    s_rfe_b64 s[0:1]
.org 0xa00
    ds_gws_barrier v0 gds
    s_endpgm

// Jumps s4 & mask bytes past its own end.
.macro jump_ahead mask
    s_and_b32 s7, s4, \mask
    s_getpc_b64 s[8:9]
    s_add_u32 s7, s7, 16
    s_add_u32 s8, s8, s7
    s_addc_u32 s9, s9, 0
    s_setpc_b64 s[8:9]
.endm

// Jumps s4 bytes into a table whose second entry is data. The first stores 7.
.org 0xb00
    jump_ahead 8
    v_mov_b32 v1, 7
    s_branch chosen
    s_nop 0
    .long 0xff800000
chosen:
    store_at_thread v1

// The same, but the other seven entries decode, as instructions that cannot be translated.
.macro entry first, second=0xbf800000
    .long \first, \second
    s_endpgm
    s_nop 0
.endm
.org 0xc00
    jump_ahead 0x70
    v_mov_b32 v1, 7
    s_branch picked
    s_nop 0
    s_nop 0
    entry 0x7e0002fe                // LDS as a direct operand.
    entry 0x7e0002fa, 0xff013000    // A DPP control of gfx9.
    entry 0xd8760000, 0x00000000    // ds_gws_barrier.
    entry 0xf800180f, 0x00000000    // An export, from a compute shader.
    entry 0x7ffe09ff, 0x00000000    // v_cvt_f64_i32 past the last VGPR.
    entry 0xbf900001                // s_sendmsg.
    entry 0xb980f802                // s_setreg_b32 of STATUS.
picked:
    store_at_thread v1
