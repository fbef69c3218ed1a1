// What the programs that kernel.h launches share.
.text

.macro store_at_thread value
    v_lshlrev_b32 v7, 2, v0
    global_store_dword v7, \value, s[0:1]
    s_endpgm
.endm
