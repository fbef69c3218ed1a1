// The programs of scenarios.c, one every 256 bytes. The compute ones are launched by kernel.h.
.include "../recompiler/kernel.inc"

.org 0x000
    v_add_nc_u32 v1, s4, v0
    store_at_thread v1

// Counts until it reaches s4, in steps of s5.
.org 0x100
    s_mov_b32 s7, 0
count:
    s_add_u32 s7, s7, s5
    s_cmp_lg_u32 s7, s4
    s_cbranch_scc1 count
    v_mov_b32 v1, s7
    store_at_thread v1

.org 0x200
    v_lshlrev_b32 v1, 2, v0
    global_load_dword v1, v1, s[2:3]
    s_waitcnt vmcnt(0)
    store_at_thread v1

.org 0x300
    v_lshlrev_b32 v1, 2, v0
    global_store_dword v1, v0, s[2:3]
    s_endpgm

// Adds up the list that the input points at, by counting. A node is a number, a spare word, and its
// successor's address.
.org 0x400
    v_mul_u32_u24 v1, 3, v0
    v_xor_b32 v2, s4, v0
    v_cvt_f32_u32 v3, v2
    v_sqrt_f32 v3, v3
    v_mul_f32 v3, v3, v3
    v_cvt_u32_f32 v2, v3
    v_add_nc_u32 v1, v1, v2
    v_and_b32 v1, 0xffff, v1
    s_load_dwordx2 s[8:9], s[2:3], 0
    s_waitcnt lgkmcnt(0)
next:
    s_cmp_eq_u64 s[8:9], 0
    s_cbranch_scc1 summed
    s_mov_b32 s7, 0
again:
    s_load_dword s10, s[8:9], 0
    s_waitcnt lgkmcnt(0)
    s_add_u32 s7, s7, 1
    s_cmp_lt_u32 s7, s10
    s_cbranch_scc1 again
    s_load_dwordx4 s[12:15], s[8:9], 0
    s_waitcnt lgkmcnt(0)
    v_add_nc_u32 v1, s7, v1
    v_max_u32 v1, v1, v0
    s_mov_b64 s[8:9], s[14:15]
    s_branch next
summed:
    v_lshlrev_b32 v2, 1, v1
    v_or_b32 v2, 1, v2
    v_sub_nc_u32 v1, v2, v1
    v_min_u32 v1, 0x10000, v1
    store_at_thread v1

// A pixel shader that counts until it reaches s0, in steps of s1.
.org 0x500
    s_mov_b32 s7, 0
count_in_pixel:
    s_add_u32 s7, s7, s1
    s_cmp_lg_u32 s7, s0
    s_cbranch_scc1 count_in_pixel
    v_cvt_f32_u32 v2, s7
    exp mrt0 v2, v2, v2, v2 done vm
    s_endpgm
