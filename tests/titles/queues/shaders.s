.include "macros.s"

// Both compute programs are wave32, in groups of 8 x 8, over a 64 x 64 picture.
.macro find_pixel first_group_sgpr
    v_lshl_add_u32 v0, s[\first_group_sgpr], 3, v0
    v_lshl_add_u32 v1, s[\first_group_sgpr + 1], 3, v1
.endm

// Paints the image in s[0:7] with (4 x, 4 y, s8) / 255.
program 0
    find_pixel 9
    v_cvt_f32_u32 v2, v0
    v_cvt_f32_u32 v3, v1
    v_cvt_f32_u32 v4, s8
    v_mul_f32 v2, 0.015686275, v2
    v_mul_f32 v3, 0.015686275, v3
    v_mul_f32 v4, 0.003921569, v4
    v_mov_b32 v5, 1.0
    image_store v[2:5], v[0:1], s[0:7] dmask:15 dim:SQ_RSRC_IMG_2D
    s_endpgm

// Adds up the red of the image in s[0:7], from 0 to 255, in the word of the buffer in s[8:11].
program 1
    find_pixel 12
    image_load v2, v[0:1], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D
    s_waitcnt vmcnt(0)
    v_fma_f32 v2, v2, 255.0, 0.5
    v_cvt_u32_f32 v2, v2
    buffer_atomic_add v2, off, s[8:11], 0
    s_endpgm

// One triangle that covers the target, with coordinates in pixels.
program 2
    pass_triangles_on
    v_and_b32 v0, 1, v5
    v_lshrrev_b32 v1, 1, v5
    v_cvt_f32_u32 v0, v0
    v_cvt_f32_u32 v1, v1
    v_fma_f32 v2, v0, 4.0, -1.0
    v_fma_f32 v3, v1, -4.0, 1.0
    v_mov_b32 v4, 0
    v_mov_b32 v5, 1.0
    exp pos0 v2, v3, v4, v5 done
    v_mul_f32 v0, 128.0, v0
    v_mul_f32 v1, 128.0, v1
    exp param0 v0, v1, off, off
    s_endpgm

// Copies the image in s[0:7], with red and blue swapped.
program 3
    s_mov_b32 m0, s8
    interpolate v2, attr0.x
    interpolate v3, attr0.y
    v_cvt_u32_f32 v2, v2
    v_cvt_u32_f32 v3, v3
    image_load v[4:6], v[2:3], s[0:7] dmask:7 dim:SQ_RSRC_IMG_2D
    s_waitcnt vmcnt(0)
    export_opaque v6, v5, v4

program 4
