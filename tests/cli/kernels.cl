/* Kernels for the tests of agate dispatch. Each uses one part of the launch ABI. */

static uint thread_index(void) {
    return __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() +
           __builtin_amdgcn_workitem_id_x();
}

kernel void scale(global uint *out, global const uint *in, uint factor) {
    uint i = thread_index();
    out[i] = in[i] * factor + __builtin_amdgcn_grid_size_x();
}

kernel void reverse(global uint *out, local uint *shared) {
    uint i = __builtin_amdgcn_workitem_id_x();
    shared[i] = i;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    out[i] = shared[__builtin_amdgcn_workgroup_size_x() - 1 - i];
}

kernel void spill(global uint *out, uint pick) {
    volatile uint table[40];
    uint i = thread_index();
    for (uint k = 0; k < 40; k++)
        table[k] = k * i;
    out[i] = table[pick];
}

kernel void leave(global uint *out) {}

kernel void wild(ulong address) {
    *(global uint *)address = 1;
}
