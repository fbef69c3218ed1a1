// What the titles' shaders share. All but compute programs are wave64.

.macro program index
    .org \index * 1024
.endm

// Leaves the first `count` lanes on, where the count is the byte of s3 at bit `low`.
.macro launched_lanes low
    s_mov_b64 exec, -1
    v_mbcnt_lo_u32_b32 v31, -1, 0
    v_mbcnt_hi_u32_b32 v31, -1, v31
    s_bfe_u32 s0, s3, 0x80000 + \low
    v_cmpx_gt_u32 s0, v31
.endm

// The first wave of an NGG group asks for room for as many vertices and primitives as it was given.
.macro allocate_as_launched
    s_bfe_u32 s0, s3, 0x40018
    s_cbranch_scc1 .Lallocated\@
    s_bfe_u32 s0, s2, 0x90016
    s_bfe_u32 s1, s2, 0x9000c
    s_lshl_b32 s0, s0, 12
    s_or_b32 m0, s0, s1
    s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
.Lallocated\@:
.endm

// The start of a plain vertex program: exports each triangle as it came, and leaves the lanes that
// have a vertex on.
.macro pass_triangles_on
    allocate_as_launched
    launched_lanes 8
    v_lshrrev_b32 v2, 16, v0
    v_and_b32 v0, 0xffff, v0
    v_and_b32 v1, 0xffff, v1
    v_lshl_or_b32 v0, v2, 10, v0
    v_lshl_or_b32 v0, v1, 20, v0
    exp prim v0, off, off, off done
    s_waitcnt expcnt(0)
    launched_lanes 0
.endm

.macro interpolate to, attribute
    v_interp_p1_f32 \to, v0, \attribute
    v_interp_p2_f32 \to, v1, \attribute
.endm

.macro export_opaque red, green, blue
    v_cvt_pkrtz_f16_f32 v0, \red, \green
    v_cvt_pkrtz_f16_f32 v1, \blue, 1.0
    exp mrt0 v0, v0, v1, v1 done compr vm
    s_endpgm
.endm
