// Wave32 programs, one every 256 bytes, in the order of `enum shader` in guest.h.
.text

// Thread (x, y) of groups that are 8 x 2 stores `value` at word 32 y + x of the buffer in s[0:3].
.macro store_at_thread value
    v_lshl_add_u32 v0, s5, 3, v0
    v_lshl_add_u32 v1, s6, 1, v1
    v_lshl_add_u32 v0, v1, 5, v0
    v_lshlrev_b32 v1, 2, v0
    \value
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm
.endm

.org 0x000
    store_at_thread "v_add_nc_u32 v2, s4, v0"
.org 0x100
    store_at_thread "v_mul_lo_u32 v2, s4, v0"

// A pass-through NGG program. s[8:11] is a buffer of positions and colours, s12 the base vertex,
// and s13 how far each instance moves in x.
.org 0x200
    s_bfe_u32 s0, s3, 0x40018
    s_cbranch_scc1 allocated
    s_bfe_u32 s0, s2, 0x90016
    s_bfe_u32 s1, s2, 0x9000c
    s_lshl_b32 s0, s0, 12
    s_or_b32 m0, s0, s1
    s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
allocated:
    s_mov_b32 exec_lo, -1
    v_mbcnt_lo_u32_b32 v1, -1, 0
    s_bfe_u32 s0, s3, 0x80008
    v_cmpx_gt_u32 s0, v1
    exp prim v0, off, off, off done
    s_mov_b32 exec_lo, -1
    s_and_b32 s0, s3, 0xff
    v_cmpx_gt_u32 s0, v1
    v_add_nc_u32 v9, s12, v5
    v_cvt_f32_u32 v8, v8
    buffer_load_dwordx4 v[0:3], v9, s[8:11], 0 idxen
    buffer_load_dwordx4 v[4:7], v9, s[8:11], 0 idxen offset:16
    s_waitcnt vmcnt(0)
    v_fmac_f32 v0, s13, v8
    exp pos0 v0, v1, v2, v3 done
    exp param0 v4, v5, v6, v7
    s_endpgm

// Exports the interpolated colour, and then the colour in s[0:3].
.org 0x300
    s_mov_b32 m0, s4
    v_interp_p1_f32 v2, v0, attr0.x
    v_interp_p2_f32 v2, v1, attr0.x
    v_interp_p1_f32 v3, v0, attr0.y
    v_interp_p2_f32 v3, v1, attr0.y
    v_interp_p1_f32 v4, v0, attr0.z
    v_interp_p2_f32 v4, v1, attr0.z
    v_interp_p1_f32 v5, v0, attr0.w
    v_interp_p2_f32 v5, v1, attr0.w
    v_mov_b32 v6, s0
    v_mov_b32 v7, s1
    v_mov_b32 v8, s2
    v_mov_b32 v9, s3
    exp mrt0 v2, v3, v4, v5
    exp mrt1 v6, v7, v8, v9 done vm
    s_endpgm
.org 0x400
