// The generation of gfx1250.
#pragma once

#include "model/target/isa_features.hpp"
#include "model/target/memory_model.hpp"

namespace wavecheck::generations {

constexpr IsaFeatures kGfx1250Isa{
    .generation = Generation::gfx1250,
    .generic_processor = "gfx12-5-generic",
    .wave_size = 32,
    .has_both_wave_sizes = false,
    .workgroup_processors = false,
    .vgpr_banks = 4,
    .sgprs_per_simd = 0,
    .wave_scratch_bytes = 0x3ffff * 256,
    .sram_ecc = true,
    .hardware_registers = {.mode = 1,
                           .place_in_engine = 0,
                           .place_in_processor = 23,
                           .chiplet = 0,
                           .memory_bases = 0,
                           .scheduling = 26,
                           .cluster = 28,
                           .clock_low = 29,
                           .clock_high = 30},
    .architected_scratch = true,
    .architected_sgprs = true,
    .packed_ids = true,
    .preload_header_bytes = 0,
    .true16 = true,
    .clears_high_half = false,
    .ieee_mode_bit = false,
    .integer_modifiers = true,
    .extremes_keep_bits = true,
    .dpp_on_shifted_value = false,
    .packed_fmac_repeats_constants = true,
    .packed_scalars_are_single = true,
    .bf16_constants_are_high = true,
    .fp8 = Fp8Kind::ocp,
    .fp8_byte_sel = true,
    .fp8_e5m3 = true,
    .dot_rounding = DotRounding::once,
    .matrix_cores = {.fragments = MatrixCores::Fragments::wmma_wide,
                     .summation = MatrixCores::Summation::wide,
                     .summation_doubt = "gfx1250's rounding is not published",
                     .fragments_doubt =
                         "no layout table covers gfx1250: this follows AMD's emulator",
                     .negates_f64 = false,
                     .blgp_on_any_shape = false,
                     .f32_pipeline = false,
                     .double_rate = false,
                     .f64_passes = 0,
                     .extra_delay = 0},
    .buffer_layout = BufferLayout::wide_records,
    .lane_offsets_have_sign = true,
    .global_scratch = true,
    .loads_to_lds = false,
    .tensor_data_mover = true,
    .split_barriers = true,
    .hazards = {.need_wait_states = false,
                .in_forwarding = false,
                .in_accumulators = false,
                .wide_store = 0},
};

constexpr MemoryModel kGfx1250Memory{
    .wait_counters = WaitCounters::split,
    .lds_counter_limit = 63,
    .loads_write_in_order = false,
    .cache_control = CacheControl::scope_field,
    .cache_line_bytes = 128,
    .several_l2_caches = true,
    .one_cache_per_workgroup = true,
    .compute_unit_keeps_order = false,
    .atomic_denormals = true,
};

}  // namespace wavecheck::generations
