.include "macros.s"

// Paints the image in s[0:7], in groups of 8 x 8. The title changes the word after the first, which
// is the red of every pixel.
program 0
    v_mov_b32 v2, 0x1234
    v_lshl_add_u32 v0, s8, 3, v0
    v_lshl_add_u32 v1, s9, 3, v1
    v_and_b32 v2, 255, v2
    v_cvt_f32_u32 v2, v2
    v_mul_f32 v2, 0.003921569, v2
    v_mov_b32 v3, 0
    v_mov_b32 v4, 0
    v_mov_b32 v5, 1.0
    image_store v[2:5], v[0:1], s[0:7] dmask:15 dim:SQ_RSRC_IMG_2D
    s_endpgm

program 1
