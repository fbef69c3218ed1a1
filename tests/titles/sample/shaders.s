.include "macros.s"

// Ripples a 64 x 64 grid of vertices; wave32, in groups of 8 x 8.
// s[0:3] the vertices, s4 the phase in turns, s5 the height, s6 waves a unit, s7 the half width.
program 0
    v_lshl_add_u32 v0, s8, 3, v0
    v_lshl_add_u32 v1, s9, 3, v1
    v_lshl_add_u32 v2, v1, 6, v0            // The vertex's index.
    v_cvt_f32_u32 v0, v0
    v_cvt_f32_u32 v1, v1
    v_fma_f32 v0, v0, 0.031746032, -1.0     // 2 / 63
    v_fma_f32 v1, v1, 0.031746032, -1.0
    v_mul_f32 v4, s7, v0                    // x
    v_mul_f32 v6, s7, v1                    // z
    v_mul_f32 v3, v4, v4
    v_fmac_f32 v3, v6, v6
    v_sqrt_f32 v3, v3                       // The distance from the centre, which no vertex is at.
    v_mul_f32 v12, s6, v3
    v_subrev_f32 v12, s4, v12
    v_sin_f32 v5, v12                       // These take turns, not radians.
    v_cos_f32 v13, v12
    v_mul_f32 v5, s5, v5                    // y
    v_mul_f32 v13, s5, v13
    v_mul_f32 v13, s6, v13
    v_mul_f32 v13, -6.2831853, v13
    v_rcp_f32 v3, v3
    v_mul_f32 v13, v13, v3
    v_mul_f32 v8, v13, v4                   // The normal: (-dy/dx, 1, -dy/dz).
    v_mov_b32 v9, 1.0
    v_mul_f32 v10, v13, v6
    v_mul_f32 v7, 0.5, v4                   // u
    v_mul_f32 v11, 0.5, v6                  // v
    buffer_store_dwordx4 v[4:7], v2, s[0:3], 0 idxen
    buffer_store_dwordx4 v[8:11], v2, s[0:3], 0 idxen offset:16
    s_endpgm

// to = a x + b y + c z
.macro dot3 to, a, b, c, x, y, z
    v_mul_f32 \to, \a, \x
    v_fmac_f32 \to, \b, \y
    v_fmac_f32 \to, \c, \z
.endm

// The same, plus d.
.macro transform to, a, b, c, d, x, y, z
    dot3 \to, \a, \b, \c, \x, \y, \z
    v_add_f32 \to, \d, \to
.endm

// s[8:11] the vertices, s[12:15] a placement for each instance, s[16:17] the camera's address.
program 1
    pass_triangles_on
    s_load_dwordx16 s[20:35], s[16:17], 0
    buffer_load_dwordx4 v[12:15], v8, s[12:15], 0 idxen
    buffer_load_dwordx4 v[16:19], v8, s[12:15], 0 idxen offset:16
    buffer_load_dwordx4 v[20:23], v8, s[12:15], 0 idxen offset:32
    buffer_load_dwordx4 v[0:3], v5, s[8:11], 0 idxen
    buffer_load_dwordx4 v[8:11], v5, s[8:11], 0 idxen offset:16
    s_waitcnt vmcnt(0) lgkmcnt(0)
    transform v4, v12, v13, v14, v15, v0, v1, v2
    transform v5, v16, v17, v18, v19, v0, v1, v2
    transform v6, v20, v21, v22, v23, v0, v1, v2
    transform v24, s20, s21, s22, s23, v4, v5, v6
    transform v25, s24, s25, s26, s27, v4, v5, v6
    transform v26, s28, s29, s30, s31, v4, v5, v6
    transform v27, s32, s33, s34, s35, v4, v5, v6
    exp pos0 v24, v25, v26, v27 done
    dot3 v0, v12, v13, v14, v8, v9, v10
    dot3 v1, v16, v17, v18, v8, v9, v10
    dot3 v2, v20, v21, v22, v8, v9, v10
    exp param0 v0, v1, v2, off
    exp param1 v3, v11, off, off
    s_endpgm

// s[0:1] the address of a texture and its sampler, s[2:3] that of the lighting.
program 2
    s_mov_b32 m0, s4
    s_mov_b64 s[6:7], exec
    s_wqm_b64 exec, exec
    s_load_dwordx8 s[8:15], s[0:1], 0
    s_load_dwordx4 s[16:19], s[0:1], 32
    s_load_dwordx8 s[20:27], s[2:3], 0      // To the light, ambient; half way to the eye, gloss.
    interpolate v2, attr1.x
    interpolate v3, attr1.y
    interpolate v4, attr0.x
    interpolate v5, attr0.y
    interpolate v6, attr0.z
    s_waitcnt lgkmcnt(0)
    image_sample v[8:10], v[2:3], s[8:15], s[16:19] dmask:7 dim:SQ_RSRC_IMG_2D
    s_and_b64 exec, exec, s[6:7]
    dot3 v7, v4, v5, v6, v4, v5, v6
    v_rsq_f32 v7, v7
    dot3 v2, s20, s21, s22, v4, v5, v6
    dot3 v3, s24, s25, s26, v4, v5, v6
    v_mul_f32_e64 v2, v2, v7 clamp
    v_mul_f32_e64 v3, v3, v7 clamp
    v_add_f32 v2, s23, v2
    .rept 6                                 // The highlight is the 64th power.
    v_mul_f32 v3, v3, v3
    .endr
    v_mul_f32 v3, s27, v3
    s_waitcnt vmcnt(0)
    v_fma_f32 v8, v8, v2, v3
    v_fma_f32 v9, v9, v2, v3
    v_fma_f32 v10, v10, v2, v3
    export_opaque v8, v9, v10

program 3
