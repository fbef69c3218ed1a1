// Programs of test_tables.c, in the order of its `enum program`. Each stores the first texel of the
// image that it finds, for each lane. s[2:3] is a heap of T# and S# pairs, 64 bytes each.
.include "../recompiler/kernel.inc"

.macro raw_buffer_at_heap
    s_mov_b64 s[24:25], s[2:3]
    s_mov_b32 s26, 0x10000
    s_mov_b32 s27, 0x31016fac
.endm

.macro sample_entry offset
    s_load_dwordx8 s[8:15], s[2:3], \offset
    s_load_dwordx4 s[16:19], s[2:3], \offset offset:32
    v_mov_b32 v2, 0.5
    v_mov_b32 v3, 0.5
    s_waitcnt lgkmcnt(0)
    image_sample_lz v4, v[2:3], s[8:15], s[16:19] dmask:0x1 dim:2D
    s_waitcnt vmcnt(0)
.endm

.macro load_texel_and_end
    v_mov_b32 v2, 0
    v_mov_b32 v3, 0
    image_load v4, v[2:3], s[8:15] dmask:0x1 dim:2D
    s_waitcnt vmcnt(0)
    store_at_thread v4
.endm

// The index goes through LDS, in the upper half of a word.
.org 0x000
    v_mov_b32 v1, 0
    v_lshlrev_b32 v2, 16, s4
    ds_write_b32 v1, v2
    ds_read_b32 v2, v1
    s_waitcnt lgkmcnt(0)
    v_readfirstlane_b32 s7, v2
    s_lshr_b32 s7, s7, 16
    s_lshl_b32 s7, s7, 6
    sample_entry s7
    store_at_thread v4

// The shader writes the index to its output, and reads it back.
.org 0x100
    v_mov_b32 v1, 0
    v_mov_b32 v2, s4
    global_store_dword v1, v2, s[0:1]
    s_waitcnt_vscnt null, 0
    global_load_dword v2, v1, s[0:1] glc
    s_waitcnt vmcnt(0)
    v_readfirstlane_b32 s7, v2
    s_lshl_b32 s7, s7, 6
    sample_entry s7
    store_at_thread v4

// The sum over the first s4 entries.
.org 0x200
    s_mov_b32 s7, 0
    v_mov_b32 v1, 0
next_entry:
    sample_entry s7
    v_add_nc_u32 v1, v1, v4
    s_add_u32 s7, s7, 64
    s_sub_u32 s4, s4, 1
    s_cmp_lg_u32 s4, 0
    s_cbranch_scc1 next_entry
    store_at_thread v1

// The T# at byte s4 arrives in vector registers, through a buffer.
.org 0x300
    raw_buffer_at_heap
    buffer_load_dwordx4 v[8:11], off, s[24:27], s4
    buffer_load_dwordx4 v[12:15], off, s[24:27], s4 offset:16
    s_waitcnt vmcnt(0)
.irp word, 8, 9, 10, 11, 12, 13, 14, 15
    v_readfirstlane_b32 s\word, v\word
.endr
    load_texel_and_end

// Copies entry s4 over entry 0.
.org 0x400
    raw_buffer_at_heap
    v_lshlrev_b32 v1, 2, v0
    s_lshl_b32 s7, s4, 6
    buffer_load_dword v2, v1, s[24:27], s7 offen
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[24:27], 0 offen
    s_endpgm

// The image's address goes through LDS, so nothing before the dispatch tells what it is.
.org 0x500
    s_load_dwordx8 s[8:15], s[2:3], 0
    v_mov_b32 v1, 0
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v2, s8
    ds_write_b32 v1, v2
    ds_read_b32 v2, v1
    s_waitcnt lgkmcnt(0)
    v_readfirstlane_b32 s8, v2
    load_texel_and_end
