// Two frames, and the image instructions that probe.c puts into their slots one at a time.
// The input holds a T#, an S#, and from byte 64 each lane's 16 address words and 4 data words.
.text

.macro load_lanes
    v_mul_u32_u24 v1, 80, v0
.irp quad, 0, 1, 2, 3, 4
    global_load_dwordx4 v[8 + 4 * \quad:11 + 4 * \quad], v1, s[2:3] offset:64 + 16 * \quad
.endr
.endm

.macro slot
.rept 8
    s_nop 15
.endr
.endm

.macro store_lanes
    s_waitcnt vmcnt(0)
    v_lshlrev_b32 v1, 4, v0
    global_store_dwordx4 v1, v[24:27], s[0:1]
    s_endpgm
.endm

.org 0x000
    load_lanes
    s_load_dwordx8 s[8:15], s[2:3], 0
    s_load_dwordx4 s[16:19], s[2:3], 32
    s_waitcnt vmcnt(0) lgkmcnt(0)
    slot
    store_lanes

// A waterfall: each lane's last address word numbers its T# and S# in a table, s4 bytes on.
.org 0x100
    load_lanes
    s_waitcnt vmcnt(0)
    s_mov_b32 s20, exec_lo
next_descriptor:
    v_readfirstlane_b32 s22, v23
    v_cmp_eq_u32 vcc_lo, s22, v23
    s_and_saveexec_b32 s21, vcc_lo
    s_lshl_b32 s22, s22, 6
    s_add_u32 s22, s22, s4
    s_load_dwordx8 s[8:15], s[2:3], s22
    s_load_dwordx4 s[16:19], s[2:3], s22 offset:32
    s_waitcnt lgkmcnt(0)
    slot
    s_xor_b32 exec_lo, exec_lo, s21
    s_cbranch_execnz next_descriptor
    s_mov_b32 exec_lo, s20
    store_lanes

.org 0x200

.macro filter name, last, modifiers:vararg
    image_\name v[24:27], v[8:\last], s[8:15], s[16:19] \modifiers
.endm

// Every sample and gather, in two dimensions. Each group has the same number of address words.
.irp name, sample, sample_lz
    filter \name, 9, dmask:0xf dim:2D
.endr
.irp name, sample_cl, sample_l, sample_b, sample_c, sample_c_lz, sample_o, sample_lz_o
    filter \name, 10, dmask:0xf dim:2D
.endr
.irp name, sample_b_cl, sample_c_cl, sample_c_l, sample_c_b, sample_cl_o, sample_l_o, sample_b_o
    filter \name, 11, dmask:0xf dim:2D
.endr
.irp name, sample_c_o, sample_c_lz_o, sample_d_g16, sample_cd_g16
    filter \name, 11, dmask:0xf dim:2D
.endr
.irp name, sample_c_b_cl, sample_b_cl_o, sample_c_cl_o, sample_c_l_o, sample_c_b_o
    filter \name, 12, dmask:0xf dim:2D
.endr
.irp name, sample_d_cl_g16, sample_c_d_g16, sample_d_o_g16, sample_cd_cl_g16, sample_c_cd_g16
    filter \name, 12, dmask:0xf dim:2D
.endr
.irp name, sample_cd_o_g16
    filter \name, 12, dmask:0xf dim:2D
.endr
.irp name, sample_d, sample_c_b_cl_o, sample_cd, sample_c_d_cl_g16, sample_d_cl_o_g16
    filter \name, 13, dmask:0xf dim:2D
.endr
.irp name, sample_c_d_o_g16, sample_c_cd_cl_g16, sample_cd_cl_o_g16, sample_c_cd_o_g16
    filter \name, 13, dmask:0xf dim:2D
.endr
.irp name, sample_d_cl, sample_c_d, sample_d_o, sample_cd_cl, sample_c_cd, sample_cd_o
    filter \name, 14, dmask:0xf dim:2D
.endr
.irp name, sample_c_d_cl_o_g16, sample_c_cd_cl_o_g16
    filter \name, 14, dmask:0xf dim:2D
.endr
.irp name, sample_c_d_cl, sample_d_cl_o, sample_c_d_o, sample_c_cd_cl, sample_cd_cl_o
    filter \name, 15, dmask:0xf dim:2D
.endr
.irp name, sample_c_cd_o
    filter \name, 15, dmask:0xf dim:2D
.endr
.irp name, sample_c_d_cl_o, sample_c_cd_cl_o
    filter \name, 16, dmask:0xf dim:2D
.endr
.irp name, gather4, gather4_lz, gather4h
    filter \name, 9, dmask:0x1 dim:2D
.endr
.irp name, gather4_cl, gather4_l, gather4_b, gather4_c, gather4_c_lz, gather4_o, gather4_lz_o
    filter \name, 10, dmask:0x1 dim:2D
.endr
.irp name, gather4_b_cl, gather4_c_cl, gather4_c_l, gather4_c_b, gather4_cl_o, gather4_l_o
    filter \name, 11, dmask:0x1 dim:2D
.endr
.irp name, gather4_b_o, gather4_c_o, gather4_c_lz_o
    filter \name, 11, dmask:0x1 dim:2D
.endr
.irp name, gather4_c_b_cl, gather4_b_cl_o, gather4_c_cl_o, gather4_c_l_o, gather4_c_b_o
    filter \name, 12, dmask:0x1 dim:2D
.endr
.irp name, gather4_c_b_cl_o
    filter \name, 13, dmask:0x1 dim:2D
.endr

// Other shapes of address and result.
    image_sample_lz v[24:27], v8, s[8:15], s[16:19] dmask:0xf dim:1D
    filter sample_lz, 9, dmask:0xf dim:1D_ARRAY
    filter sample_lz, 10, dmask:0xf dim:2D_ARRAY
    filter sample_lz, 10, dmask:0xf dim:3D
    filter sample_lz, 10, dmask:0xf dim:CUBE
    filter sample_d, 14, dmask:0xf dim:CUBE
    filter sample_d, 16, dmask:0xf dim:3D
    filter sample_lz, 9, dmask:0xf dim:2D unorm
    filter sample_l, 9, dmask:0xf dim:2D a16
    image_sample_l v[24:27], [v12, v9, v20], s[8:15], s[16:19] dmask:0xf dim:2D
    image_sample_lz v[24:25], v[8:9], s[8:15], s[16:19] dmask:0xb dim:2D d16
    image_sample_lz v[24:26], v[8:9], s[8:15], s[16:19] dmask:0x9 dim:2D tfe
    image_get_lod v[24:25], v[8:9], s[8:15], s[16:19] dmask:0x3 dim:2D

.irp name, load, load_pck, load_pck_sgn, store, store_pck
    image_\name v[24:27], v[8:9], s[8:15] dmask:0xf dim:2D
.endr
.irp name, load_mip, load_mip_pck, load_mip_pck_sgn, store_mip, store_mip_pck
    image_\name v[24:27], v[8:10], s[8:15] dmask:0xf dim:2D
.endr
.irp name, load, store
    image_\name v[24:27], v[8:10], s[8:15] dmask:0xf dim:2D_MSAA
    image_\name v[24:27], v[8:10], s[8:15] dmask:0xf dim:3D
.endr
    image_store v[24:25], v[8:9], s[8:15] dmask:0xf dim:2D d16
    image_msaa_load v[24:27], v[8:10], s[8:15] dmask:0xf dim:2D_MSAA
    image_get_resinfo v[24:27], v8, s[8:15] dmask:0xf dim:2D_ARRAY

.irp name, swap, add, sub, smin, umin, smax, umax, and, or, xor, inc, dec, fmin, fmax
    image_atomic_\name v24, v[8:9], s[8:15] dmask:0x1 dim:2D glc
.endr
.irp name, cmpswap, fcmpswap
    image_atomic_\name v[24:25], v[8:9], s[8:15] dmask:0x3 dim:2D glc
.endr

    image_bvh_intersect_ray v[24:27], v[8:18], s[8:11]
    image_bvh_intersect_ray v[24:27], v[8:15], s[8:11] a16
    image_bvh64_intersect_ray v[24:27], v[8:19], s[8:11]
