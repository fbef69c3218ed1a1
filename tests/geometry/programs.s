// Wave32 programs, one every 512 bytes, in the order of `enum program` in test_stages.c. A vertex
// is a position and a colour, which they hold in v[10:17].
.text

.macro number_threads
    s_mov_b32 exec_lo, -1
    v_mbcnt_lo_u32_b32 v18, -1, 0
    s_bfe_u32 s20, s3, 0x40018
    v_lshl_add_u32 v19, s20, 5, v18
.endm

// Leaves on the lanes below a count in s3, or the threads below one in s2.
.macro enable_below word, field, number
    s_mov_b32 exec_lo, -1
    s_bfe_u32 s21, \word, \field
    v_cmpx_gt_u32 s21, \number
.endm
.macro first_half
    enable_below s3, 0x80000, v18
.endm
.macro second_half
    enable_below s3, 0x80008, v18
.endm

.macro request_room
    s_cmp_lg_u32 s20, 0
    s_cbranch_scc1 1f
    s_bfe_u32 s21, s2, 0x90016
    s_bfe_u32 s22, s2, 0x9000c
    s_lshl_b32 s21, s21, 12
    s_or_b32 m0, s21, s22
    s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
1:
.endm

.macro fetch index, buffer
    buffer_load_dwordx4 v[10:13], \index, \buffer, 0 idxen
    buffer_load_dwordx4 v[14:17], \index, \buffer, 0 idxen offset:16
    s_waitcnt vmcnt(0)
.endm

.macro move_by count, step, coordinate
    v_cvt_f32_u32 v20, \count
    v_fmac_f32 \coordinate, \step, v20
.endm

.macro export_vertex
    exp pos0 v10, v11, v12, v13 done
    exp param0 v14, v15, v16, v17
.endm

.macro meet
    s_waitcnt lgkmcnt(0)
    s_barrier
.endm

.macro share_vertices
    first_half
    fetch v5, s[8:11]
    move_by v8, s13, v10
    v_lshlrev_b32 v20, 5, v19
    ds_write_b128 v20, v[10:13]
    ds_write_b128 v20, v[14:17] offset:16
    meet
.endm

.macro read_shared_vertex corner
    v_and_b32 v20, 0xffff, \corner
    v_lshlrev_b32 v20, 2, v20
    ds_read_b128 v[10:13], v20
    ds_read_b128 v[14:17], v20 offset:16
    s_waitcnt lgkmcnt(0)
.endm

.macro pack_primitive
    v_lshrrev_b32 v20, 16, v0
    v_and_b32 v0, 0xffff, v0
    v_lshl_or_b32 v0, v20, 10, v0
    v_lshl_or_b32 v0, v1, 20, v0
.endm

// An NGG vertex program. If s14 is not zero it drops primitives whose first corner has red in it.
.org 0x000
    number_threads
    request_room
    first_half
    fetch v5, s[8:11]
    move_by v8, s13, v10
    second_half
    pack_primitive
    s_cmp_eq_u32 s14, 0
    s_cbranch_scc1 2f
    first_half
    v_lshlrev_b32 v20, 2, v19
    ds_write_b32 v20, v14
    meet
    second_half
    v_and_b32 v20, 0x1ff, v0
    v_lshlrev_b32 v20, 2, v20
    ds_read_b32 v20, v20
    s_waitcnt lgkmcnt(0)
    v_cmp_lt_f32 vcc_lo, 0, v20
    v_cndmask_b32 v0, v0, 0x80000000, vcc_lo
2:  exp prim v0, off, off, off done
    first_half
    export_vertex
    s_endpgm

// An NGG geometry program that makes of each point a strip round a square of side s15, moved down
// by s12 for each invocation. Bit k of s14 drops the primitive that starts at corner k.
.org 0x200
    number_threads
    share_vertices
    second_half
    v_lshlrev_b32 v20, 3, v19
    v_and_b32 v1, 0x7f, v3
    ds_write_b64 v20, v[0:1] offset:4096
    meet
    request_room
    enable_below s2, 0x9000c, v19
    v_lshrrev_b32 v20, 2, v19
    v_lshlrev_b32 v20, 3, v20
    ds_read_b64 v[0:1], v20 offset:4096
    s_waitcnt lgkmcnt(0)
    read_shared_vertex v0
    move_by v1, s12, v11
    v_and_b32 v21, 1, v19
    move_by v21, s15, v10
    v_bfe_u32 v21, v19, 1, 1
    move_by v21, s15, v11
    v_mul_u32_u24 v0, 0x100401, v19
    v_add_nc_u32 v0, 0x200400, v0
    v_and_b32 v21, 3, v19
    v_lshrrev_b32 v21, v21, s14
    v_lshl_or_b32 v0, v21, 31, v0
    exp prim v0, off, off, off done
    export_vertex
    s_endpgm

// A hull program for patches of one point, which goes off chip through s[12:15]. All six factors
// are s24, written through s[16:19].
.org 0x400
    number_threads
    first_half
    fetch v2, s[8:11]
    v_lshlrev_b32 v20, 5, v3
    buffer_store_dwordx4 v[10:13], v20, s[12:15], s2 offen
    buffer_store_dwordx4 v[14:17], v20, s[12:15], s2 offen offset:16
    second_half
    v_and_b32 v20, 0xff, v1
    v_mul_u32_u24 v20, 24, v20
    v_mov_b32 v10, s24
    .irp place, 0, 4, 8, 12, 16, 20
    buffer_store_dword v10, v20, s[16:19], s4 offen offset:\place
    .endr
    s_endpgm

// Makes of the patch's point a square, whose side is `size`.
.macro evaluate u, v, patch, ring, offset, size
    v_lshlrev_b32 v20, 5, \patch
    buffer_load_dwordx4 v[10:13], v20, \ring, \offset offen
    buffer_load_dwordx4 v[14:17], v20, \ring, \offset offen offset:16
    s_waitcnt vmcnt(0)
    v_fmac_f32 v10, \size, \u
    v_fmac_f32 v11, \size, \v
    export_vertex
    s_endpgm
.endm

// Its domain program, as NGG and in the vertex stage.
.org 0x600
    number_threads
    request_room
    second_half
    pack_primitive
    exp prim v0, off, off, off done
    first_half
    evaluate v5, v6, v7, s[8:11], s4, s15
.org 0x800
    evaluate v0, v1, v2, s[0:3], s9, s7

// A legacy vertex shader with every position export. s4 is the point size and s5 the layer and
// viewport. Distance 1 is x and distance 4 is y; the others are -1.
.org 0xa00
    fetch v0, s[0:3]
    v_mov_b32 v4, s4
    v_mov_b32 v5, s5
    v_mov_b32 v6, -1.0
    exp pos0 v10, v11, v12, v13
    exp pos1 v4, off, v5, off
    exp pos2 v6, v10, v6, v6
    exp pos3 v11, v6, v6, v6 done
    exp param0 v14, v15, v16, v17
    s_endpgm

// One that streams its vertex ids out through s[4:7].
.org 0xc00
    fetch v0, s[0:3]
    export_vertex
    v_mbcnt_lo_u32_b32 v18, -1, 0
    s_bfe_u32 s21, s8, 0x70010
    v_cmpx_gt_u32 s21, v18
    v_add3_u32 v20, s9, s10, v18
    v_lshlrev_b32 v20, 2, v20
    buffer_store_dword v0, v20, s[4:7], 0 offen
    s_endpgm

// A legacy geometry program that emits two strips for each point: a square of side s15, and another
// s12 lower. s[16:19] is the swizzled GS-VS ring, with room for eight vertices.
.macro emit_vertex number
    .irp word, 10, 11, 12, 13, 14, 15, 16, 17
    buffer_store_dword v\word, off, s[16:19], s2 offset:((\word - 10) * 8 + \number) * 4
    .endr
    s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 0)
.endm
.macro emit_square first
    emit_vertex \first
    v_add_f32 v10, s15, v10
    emit_vertex (\first + 1)
    v_subrev_f32 v10, s15, v10
    v_add_f32 v11, s15, v11
    emit_vertex (\first + 2)
    v_add_f32 v10, s15, v10
    emit_vertex (\first + 3)
    s_sendmsg sendmsg(MSG_GS, GS_OP_CUT, 0)
.endm
.org 0xe00
    number_threads
    share_vertices
    second_half
    s_bfe_u32 m0, s3, 0x80010
    read_shared_vertex v0
    emit_square 0
    read_shared_vertex v0
    v_add_f32 v11, s12, v11
    emit_square 4
    s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)
    s_endpgm

// Its copy shader, for which s[0:3] is the ring as plain bytes.
.org 0x1200
    v_lshlrev_b32 v0, 2, v0
    .irp word, 10, 11, 12, 13, 14, 15, 16, 17
    buffer_load_dword v\word, v0, s[0:3], 0 offen offset:(\word - 10) * 8 * 64
    .endr
    s_waitcnt vmcnt(0)
    export_vertex
    s_endpgm
