/* Crossing between guest and host code. Both use the System V convention and one stack, so
 * arguments stay where they are. What changes is the base of fs: a title with thread-local data
 * reads its own control block through it, and so does glibc. */
#include "switch.h"

    .text

/* Stub i enters the library function that import i is bound to. */
    .globl import_stubs
    .hidden import_stubs
    .type import_stubs, @function
    .balign IMPORT_STUB_SIZE
import_stubs:
    .cfi_startproc
    .set index, 0
    .rept MAX_IMPORTS
    movl $index, %r11d
    jmp import_entry
    .balign IMPORT_STUB_SIZE
    .set index, index + 1
    .endr
    .cfi_endproc
    .size import_stubs, . - import_stubs

/* The return address moves to a call_frame, so that the function finds its stack arguments, any
 * number of them, in place. rbx holds the frame meanwhile. */
    .type import_entry, @function
import_entry:
    .cfi_startproc
    cmpb $0, thread_swaps_fs(%rip)
    je 1f
    movq %fs:TCB_HOST_BASE, %r10
    wrfsbase %r10
1:  subq $184, %rsp
    .cfi_adjust_cfa_offset 184
    .set slot, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    movq %\register, 128 + slot(%rsp)
    .set slot, slot + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\number, \number * 16(%rsp)
    .endr
    movl %r11d, %edi
    leaq 128(%rsp), %rsi
    movq 184(%rsp), %rdx
    call call_enter
    movq %rbx, FRAME_SAVED_RBX(%rax)
    movq %rax, %rbx
    /* For debuggers: rbx is saved at [rbx], and the return address at [rbx + 8]. */
    .cfi_escape 0x10, 3, 2, 0x73, FRAME_SAVED_RBX
    .cfi_escape 0x10, 16, 2, 0x73, FRAME_RETURN_ADDRESS
    .set slot, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    movq 128 + slot(%rsp), %\register
    .set slot, slot + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movups \number * 16(%rsp), %xmm\number
    .endr
    addq $192, %rsp
    /* Unwinders want a frame's address above that of the frame it calls. */
    .cfi_def_cfa_offset 8
    .cfi_escape 0x14, 7, 1 /* DW_CFA_val_offset, which clang 19 cannot spell: rsp is CFA - 8. */
    call *FRAME_FUNCTION(%rbx)

    subq $64, %rsp
    .cfi_adjust_cfa_offset 64
    movups %xmm0, (%rsp)
    movups %xmm1, 16(%rsp)
    movq %rax, 32(%rsp)
    movq %rdx, 40(%rsp)
    movq %rax, %rdi
    call call_leave
    movq %rax, %r10
    movups (%rsp), %xmm0
    movups 16(%rsp), %xmm1
    movq 32(%rsp), %rax
    movq 40(%rsp), %rdx
    movq FRAME_RETURN_ADDRESS(%rbx), %r11
    movq %r11, 56(%rsp)
    movq FRAME_SAVED_RBX(%rbx), %rbx
    addq $56, %rsp
    .cfi_def_cfa_offset 8
    .cfi_restore %rsp
    .cfi_restore %rbx
    .cfi_offset %rip, -8
    testq %r10, %r10
    jz 1f
    wrfsbase %r10
1:  ret
    .cfi_endproc
    .size import_entry, . - import_entry

/* uint64_t switch_to_guest(a, b, c, function, fs base or zero) */
    .globl switch_to_guest
    .hidden switch_to_guest
    .type switch_to_guest, @function
switch_to_guest:
    .cfi_startproc
    pushq %r8
    .cfi_adjust_cfa_offset 8
    testq %r8, %r8
    jz 1f
    wrfsbase %r8
1:  call *%rcx
    popq %r8
    .cfi_adjust_cfa_offset -8
    testq %r8, %r8
    jz 1f
    movq TCB_HOST_BASE(%r8), %r8
    wrfsbase %r8
1:  ret
    .cfi_endproc
    .size switch_to_guest, . - switch_to_guest

    .section .note.GNU-stack, "", @progbits
