.include "macros.s"

.macro export_flat_vertex x, y, red, green, blue
    v_mov_b32 v28, 0
    v_mov_b32 v29, 1.0
    exp pos0 \x, \y, v28, v29 done
    exp param0 \red, \green, \blue, off
    s_endpgm
.endm

// Shows the interpolated colour.
program 0
    s_mov_b32 m0, s0
    interpolate v2, attr0.x
    interpolate v3, attr0.y
    interpolate v4, attr0.z
    export_opaque v2, v3, v4

// A front half for both merged stages: copies each thread's vertex, four floats of the buffer in
// s[8:11], to LDS, and jumps to the back half.
.macro front_half vertex_id
    launched_lanes 0
    buffer_load_dwordx4 v[12:15], \vertex_id, s[8:11], 0 idxen
    v_lshlrev_b32 v31, 4, v31
    s_waitcnt vmcnt(0)
    ds_write_b128 v31, v[12:15]
    s_waitcnt lgkmcnt(0)
    s_mov_b64 exec, -1
    s_setpc_b64 s[6:7]
.endm

program 1
    front_half v5

// The geometry program: each point (x, y, half edge, red) becomes a square. Thread 4 p + c makes
// corner c of point p, and thread 2 p + t its triangle t. A square with no size is dropped.
program 2
    s_barrier
    s_bfe_u32 s0, s3, 0x80008               // Points in the group, which is one wave.
    s_lshl_b32 s1, s0, 13
    s_lshl_b32 s4, s0, 2
    s_or_b32 m0, s1, s4
    s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
    v_mbcnt_lo_u32_b32 v20, -1, 0
    v_mbcnt_hi_u32_b32 v20, -1, v20

    // Points leave their vertex's LDS offset, in words, where the other threads can find it.
    v_cmpx_gt_u32 s0, v20
    v_and_b32 v0, 0xffff, v0
    v_lshlrev_b32 v0, 2, v0
    v_lshlrev_b32 v1, 2, v20
    ds_write_b32 v1, v0 offset:1024
    s_waitcnt lgkmcnt(0)
    s_mov_b64 exec, -1
    s_barrier

    s_lshl_b32 s1, s0, 1
    v_cmpx_gt_u32 s1, v20
    v_lshrrev_b32 v1, 1, v20
    v_lshlrev_b32 v1, 2, v1                 // Both the point's place in the list and its first corner.
    ds_read_b32 v2, v1 offset:1024
    s_waitcnt lgkmcnt(0)
    ds_read_b32 v2, v2 offset:8
    v_and_b32 v3, 1, v20
    v_add_nc_u32 v1, v1, v3
    v_mul_lo_u32 v1, v1, 0x100401           // Corners n, n + 1 and n + 2.
    v_add_nc_u32 v1, 0x200400, v1
    s_waitcnt lgkmcnt(0)
    v_cmp_eq_f32 vcc, 0, v2
    v_or_b32 v2, 0x80000000, v1
    v_cndmask_b32 v1, v1, v2, vcc
    exp prim v1, off, off, off done
    s_waitcnt expcnt(0)

    s_mov_b64 exec, -1
    v_cmpx_gt_u32 s4, v20
    v_and_b32 v1, -4, v20
    ds_read_b32 v1, v1 offset:1024
    s_waitcnt lgkmcnt(0)
    ds_read_b128 v[4:7], v1
    v_bfe_u32 v2, v20, 0, 1
    v_bfe_u32 v3, v20, 1, 1
    v_cvt_f32_u32 v2, v2
    v_cvt_f32_u32 v3, v3
    v_fma_f32 v8, v2, 2.0, -1.0
    v_fma_f32 v9, v3, -2.0, 1.0
    s_waitcnt lgkmcnt(0)
    v_fmac_f32 v4, v8, v6
    v_fmac_f32 v5, v9, v6
    export_flat_vertex v4, v5, v7, v2, v3

program 3
    front_half v2

// The hull program, for patches of one control point (x, y, half edge, factor). It writes the six
// factors of a quad to the ring in s[12:15], and the point to the off-chip buffer in s[16:19].
program 4
    s_barrier
    launched_lanes 8
    v_and_b32 v1, 0xff, v1
    v_lshlrev_b32 v2, 4, v1
    ds_read_b128 v[4:7], v2
    v_mul_u32_u24 v3, 24, v1
    s_waitcnt lgkmcnt(0)
    buffer_store_dwordx4 v[4:7], v2, s[16:19], s2 offen
    v_mov_b32 v8, v7
    v_mov_b32 v9, v7
    buffer_store_dwordx3 v[7:9], v3, s[12:15], s4 offen glc
    buffer_store_dwordx3 v[7:9], v3, s[12:15], s4 offen offset:12 glc
    s_endpgm

// The domain program: spans the patch's square, with red as u squared and green as v. Red is
// interpolated between the points, so it shows where the tessellator put them.
program 5
    pass_triangles_on
    v_lshlrev_b32 v7, 4, v7
    buffer_load_dwordx3 v[0:2], v7, s[8:11], s4 offen glc
    v_fma_f32 v8, v5, 2.0, -1.0
    v_fma_f32 v9, v6, -2.0, 1.0
    v_mul_f32 v5, v5, v5
    v_mov_b32 v3, 0
    s_waitcnt vmcnt(0)
    v_fmac_f32 v0, v8, v2
    v_fmac_f32 v1, v9, v2
    export_flat_vertex v0, v1, v5, v6, v3

program 6
