// Programs, one every 256 bytes, in the order of `enum shader` in guest.h. All but one are wave32.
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

// In the pixel shaders below, v2 is the one input that follows the barycentrics.
.macro export_red value
    exp mrt0 \value, \value, \value, \value done vm
    s_endpgm
.endm

.org 0x400
    export_red v2

// White in sample s0 of the ancillary word, and zero in the others.
.org 0x500
    v_bfe_u32 v2, v2, 8, 4
    v_cmp_eq_u32 vcc_lo, s0, v2
    v_cndmask_b32 v2, 0, 1.0, vcc_lo
    export_red v2

// White, with the depth s0, the stencil value s1 and the sample mask s2, where v2 has no bit of s3.
.org 0x600
    v_and_b32 v2, s3, v2
    v_cmpx_eq_u32 0, v2
    v_mov_b32 v3, s0
    v_mov_b32 v4, s1
    v_mov_b32 v5, s2
    v_mov_b32 v2, 1.0
    exp mrtz v3, v4, v5, off
    export_red v2

// The sum of v2 over the quad.
.org 0x700
    s_mov_b32 s0, exec_lo
    s_wqm_b32 exec_lo, exec_lo
    v_add_nc_u32_dpp v2, v2, v2 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf
    v_add_nc_u32_dpp v2, v2, v2 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf
    s_mov_b32 exec_lo, s0
    export_red v2

// Wave64: white if v2 is s0 anywhere in the wave. The comparison is v_cmp_eq_u32 vcc, s0, v2.
.org 0x800
    .long 0x7d840400
    v_mov_b32 v2, 0
    s_cbranch_vccz voted
    v_mov_b32 v2, 1.0
voted:
    export_red v2

// Exports the first texel of an image: that at 0x200800000 if s2 is zero, or else the
// one whose descriptor is at s[0:1].
.macro export_texel
    s_waitcnt vmcnt(0)
    exp mrt0 v4, v5, v6, v7 done vm
    s_endpgm
.endm

.org 0x900
    s_cmp_eq_u32 s2, 0
    s_cbranch_scc1 constants
    s_load_dwordx8 s[8:15], s[0:1], 0
    s_waitcnt lgkmcnt(0)
    s_branch chosen
constants:
    s_mov_b32 s8, 0x02008000
    s_mov_b32 s9, 0x03800000
    s_mov_b32 s10, 0x80000000
    s_mov_b32 s11, 0x90000fac
    s_mov_b64 s[12:13], 0
    s_mov_b64 s[14:15], 0
chosen:
    v_mov_b32 v0, 0
    v_mov_b32 v1, 0
    image_load v[4:7], v[0:1], s[8:15] dmask:0xf dim:SQ_RSRC_IMG_2D unorm
    export_texel

// Likewise for descriptor v2 & 3 of the table at s[0:1], in a waterfall loop.
.org 0xa00
    v_and_b32 v2, 3, v2
    v_mov_b32 v0, 0
    v_mov_b32 v1, 0
    s_mov_b32 s5, exec_lo
waterfall:
    v_readfirstlane_b32 s2, v2
    v_cmp_eq_u32 vcc_lo, s2, v2
    s_and_saveexec_b32 s3, vcc_lo
    s_lshl_b32 s2, s2, 5
    s_load_dwordx8 s[8:15], s[0:1], s2
    s_waitcnt lgkmcnt(0)
    image_load v[4:7], v[0:1], s[8:15] dmask:0xf dim:SQ_RSRC_IMG_2D unorm
    s_xor_b32 exec_lo, exec_lo, s3
    s_cbranch_execnz waterfall
    s_mov_b32 exec_lo, s5
    export_texel

// In an ordered section, appends the flat red as a byte to word x of the buffer in s[0:3]. s5 names
// the packer and the newest wave that overlaps this one.
.org 0xb00
    s_mov_b32 m0, s4
    v_interp_mov_f32 v3, p0, attr0.x
    v_mul_f32 v3, 0x437f0000, v3
    v_rndne_f32 v3, v3
    v_cvt_u32_f32 v3, v3
    v_and_b32 v2, 0xffff, v2
    v_lshlrev_b32 v2, 2, v2
    s_bitcmp1_b32 s5, 31
    s_cbranch_scc0 in_order
    s_bfe_u32 s6, s5, 0x2001c
    s_lshl1_add_u32 s6, s6, 1
    s_setreg_b32 hwreg(HW_REG_POPS_PACKER, 0, 3), s6
    s_bfe_u32 s6, s5, 0xa0010
    s_nand_b32 s7, s5, 0x3ff
    s_add_i32 s6, s6, s7
wait_for_turn:
    s_add_i32 s8, src_pops_exiting_wave_id, s7
    s_cmp_lt_u32 s6, s8
    s_cbranch_scc0 wait_for_turn
in_order:
    buffer_load_dword v4, v2, s[0:3], 0 offen glc dlc
    s_waitcnt vmcnt(0)
    v_lshl_or_b32 v4, v4, 8, v3
    buffer_store_dword v4, v2, s[0:3], 0 offen glc
    s_waitcnt_vscnt null, 0
    s_sendmsg sendmsg(MSG_ORDERED_PS_DONE)
    export_red v3

// Target n gets n + 1.
.org 0xc00
.irp n, 0, 1, 2, 3, 4, 5, 6
    v_mov_b32 v2, \n + 1
    exp mrt\n v2, v2, v2, v2
.endr
    v_mov_b32 v2, 8
    exp mrt7 v2, v2, v2, v2 done vm
    s_endpgm

// Exports the first texel of the image whose descriptor is in s[0:7].
.org 0xd00
    v_mov_b32 v0, 0
    v_mov_b32 v1, 0
    image_load v[4:7], v[0:1], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D unorm
    export_texel
// Interpolates the high half of attribute 0's first word, as a half. Red starts from the first
// corner's value, and green from 0.25.
.org 0xe00
    s_mov_b32 m0, s0
    v_mov_b32 v3, 0x34003400
    v_interp_p1ll_f16 v2, v0, attr0.x high
    v_interp_p1lv_f16 v3, v0, attr0.x, v3 high
    v_interp_p2_f16 v4, v1, attr0.x, v2 high
    v_interp_p2_f16 v5, v1, attr0.x, v3 high
    v_cvt_f32_f16 v4, v4
    v_cvt_f32_f16 v5, v5
    v_mov_b32 v6, 0
    exp mrt0 v4, v5, v6, v6 done vm
    s_endpgm_ordered_ps_done

// Samples the middle of the image whose descriptor is at s[0:1], by the sampler that follows it.
.org 0xf00
    s_load_dwordx8 s[8:15], s[0:1], 0
    s_load_dwordx4 s[16:19], s[0:1], 32
    v_mov_b32 v0, 0.5
    v_mov_b32 v1, 0.5
    s_waitcnt lgkmcnt(0)
    image_sample v[4:7], v[0:1], s[8:15], s[16:19] dmask:0xf dim:SQ_RSRC_IMG_2D
    export_texel

.org 0x1000
