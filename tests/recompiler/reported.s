// Programs of test_reported.c, in the order of its `enum program`.
.include "kernel.inc"

// Each lane loads through its own pointer.
.org 0x000
    v_lshlrev_b32 v1, 3, v0
    global_load_dwordx2 v[2:3], v1, s[2:3]
    s_waitcnt vmcnt(0)
    global_load_dword v1, v[2:3], off
    s_waitcnt vmcnt(0)
    store_at_thread v1

// Twice: add one to the input word, wait for all threads, and read it.
.org 0x100
    v_mov_b32 v1, 0
    v_mov_b32 v2, 1
    v_mov_b32 v3, 0
again:
    global_atomic_add v1, v2, s[2:3]
    s_waitcnt_vscnt null, 0
    s_barrier
    buffer_gl0_inv
    global_load_dword v4, v1, s[2:3] glc dlc
    s_waitcnt vmcnt(0)
    v_lshl_or_b32 v3, v3, 16, v4
    s_barrier
    s_sub_u32 s4, s4, 1
    s_cmp_lg_u32 s4, 0
    s_cbranch_scc1 again
    store_at_thread v3

// The input's first word chooses a descriptor: one made of constants, or the one at byte 16.
.org 0x200
    s_load_dword s6, s[2:3], 0
    s_waitcnt lgkmcnt(0)
    s_cmp_eq_u32 s6, 0
    s_cbranch_scc1 from_constants
    s_load_dwordx4 s[8:11], s[2:3], 16
    s_branch chosen
from_constants:
    s_mov_b32 s8, 0x70000000
    s_mov_b32 s9, 0x77
    s_mov_b32 s10, 64
    s_mov_b32 s11, 0x31016fac
chosen:
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    buffer_load_dword v1, v1, s[8:11], 0 offen
    s_waitcnt vmcnt(0)
    store_at_thread v1

// The input's first word is the index of the loop bound.
.org 0x300
    s_load_dword s6, s[2:3], 0
    s_waitcnt lgkmcnt(0)
    s_lshl_b32 s6, s6, 2
    s_load_dword s6, s[2:3], s6
    v_mov_b32 v1, 0
    s_mov_b32 s7, 0
    s_waitcnt lgkmcnt(0)
test_bound:
    s_cmp_ge_u32 s7, s6
    s_cbranch_scc1 counted
    v_add3_u32 v1, v1, v0, s7
    s_add_u32 s7, s7, 1
    s_branch test_bound
counted:
    store_at_thread v1

// Wave64.
.org 0x400
    v_mbcnt_lo_u32_b32 v1, -1, 0
    v_mbcnt_hi_u32_b32 v1, -1, v1
    store_at_thread v1

// Wave64. Threads whose number has no bit of s4 take a slot, and add their number plus one to it.
.org 0x500
    v_and_b32 v1, s4, v0
    v_cmpx_eq_u32 0, v1
    s_cbranch_execz appended
    s_mov_b64 s[8:9], exec
    v_mbcnt_lo_u32_b32 v1, s8, 0
    v_mbcnt_hi_u32_b32 v1, s9, v1
    s_bcnt1_i32_b64 s6, s[8:9]
    v_cmpx_eq_u32 0, v1
    v_mov_b32 v2, s6
    global_atomic_add v2, v1, v2, s[2:3] glc
    s_waitcnt vmcnt(0)
    s_mov_b64 exec, s[8:9]
    v_readfirstlane_b32 s6, v2
    v_add_lshl_u32 v1, s6, v1, 2
    v_add_nc_u32 v2, 1, v0
    global_atomic_add v1, v2, s[0:1]
appended:
    s_endpgm

// All lanes take the branch that lane s4 alone asks for. VCC_HI is an ordinary register.
.org 0x600
    s_mov_b32 vcc_hi, s5
    v_cmp_eq_u32 vcc_lo, s4, v0
    v_mov_b32 v1, vcc_hi
    s_cbranch_vccz no_lane
    v_add_nc_u32 v1, 1000, v1
no_lane:
    store_at_thread v1

// Calls entry number [input] of a table of two offsets from `base`, with SCC set if s4 is.
.org 0x700
    s_load_dword s6, s[2:3], 0
    s_getpc_b64 s[8:9]
base:
    s_waitcnt lgkmcnt(0)
    s_lshl_b32 s6, s6, 3
    s_add_u32 s10, s8, table - base
    s_addc_u32 s11, s9, 0
    s_load_dwordx2 s[10:11], s[10:11], s6
    s_waitcnt lgkmcnt(0)
    s_add_u32 s8, s8, s10
    s_addc_u32 s9, s9, s11
    s_cmp_lg_u32 s4, 0
    s_swappc_b64 s[30:31], s[8:9]
    v_add_nc_u32 v1, s6, v0
    store_at_thread v1
first:
    s_cselect_b32 s6, 10, 20
    s_setpc_b64 s[30:31]
second:
    s_cselect_b32 s6, 30, 40
    s_setpc_b64 s[30:31]
.p2align 3
table:
    .quad first - base, second - base, 0x7ffffff0

// Thread n converts the half n: whole, from the high word, and its low and high bytes by SDWA.
.org 0x800
    v_lshl_add_u32 v0, s6, 8, v0
    v_lshlrev_b32 v1, 16, v0
    v_cvt_f32_f16 v2, v0
    v_cvt_f32_f16_sdwa v3, v1 src0_sel:WORD_1
    v_cvt_f32_f16_sdwa v4, v1 src0_sel:BYTE_2
    v_cvt_f32_f16_sdwa v5, v0 src0_sel:BYTE_1
    v_lshlrev_b32 v0, 4, v0
    global_store_dwordx4 v0, v[2:5], s[0:1]
    s_endpgm
