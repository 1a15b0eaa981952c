// Pairs that clang 22 does not know to keep apart on gfx1250. Nothing launches these.
#define KERNEL extern "C" __attribute__((global)) void
#define IN_A_MACRO asm volatile("v_exp_f32 v1, v2\nv_dual_mov_b32 v2, 0 :: v_dual_mov_b32 v3, 0")

KERNEL in_a_statement() {
  __asm__ volatile(
      "s_wait_alu depctr_va_vdst(0);\n"
      "v_exp_f32 v1, v2\n"
      "v_dual_mov_b32 v2, 0 :: v_dual_mov_b32 v3, 0");
}

KERNEL not_known_to_be_assembly() { IN_A_MACRO; }
