// Programs of test_prediction.c, in the order of its `enum program`. s[0:1] is a pointer.
.text

// Through a V# at the pointer: thread t reads the 16 bytes at 16 t and writes its first word back.
.org 0x000
    s_load_dwordx4 s[8:11], s[0:1], 0
    v_lshlrev_b32 v1, 4, v0
    s_waitcnt lgkmcnt(0)
    buffer_load_dwordx4 v[4:7], v1, s[8:11], 0 offen
    s_waitcnt vmcnt(0)
    v_xor3_b32 v4, v5, v6, v7
    buffer_store_dword v4, v1, s[8:11], 0 offen
    s_endpgm

// The group's number chooses between two V#s to store through.
.org 0x100
    s_load_dwordx4 s[8:11], s[0:1], 0
    s_cmp_eq_u32 s2, 0
    s_cbranch_scc1 chosen
    s_load_dwordx4 s[8:11], s[0:1], 16
chosen:
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v0, off, s[8:11], 0
    s_endpgm

// Each lane stores through a pointer of its own.
.org 0x200
    v_lshlrev_b32 v1, 3, v0
    global_load_dwordx2 v[2:3], v1, s[0:1]
    s_waitcnt vmcnt(0)
    global_store_dword v[2:3], v0, off
    s_endpgm

// Two attributes of a structured buffer, as a vertex fetch has them.
.org 0x300
    s_load_dwordx8 s[8:15], s[0:1], 0
    s_waitcnt lgkmcnt(0)
    buffer_load_format_x v1, v0, s[8:11], 0 idxen
    buffer_load_format_x v2, v0, s[8:11], 0 idxen offset:8
    s_waitcnt vmcnt(0)
    buffer_store_dwordx2 v[1:2], off, s[12:15], 0
    s_endpgm
