wavecheck_library(memory SOURCES address_space.cpp memory_shadow.cpp origin.cpp storage.cpp)

wavecheck_library(wave
  SOURCES
    alu/definedness.cpp
    alu/dpp.cpp
    alu/float_mode.cpp
    alu/packed.cpp
    alu/permute.cpp
    alu/rows.cpp
    alu/scalar_function.cpp
    alu/spread.cpp
    alu/vector_op.cpp
    alu/wide_function.cpp
    cpu_level.cpp
    engine.cpp
    instructions/asynchronous_memory.cpp
    instructions/barriers.cpp
    instructions/buffer_memory.cpp
    instructions/cross_lane.cpp
    instructions/data_share.cpp
    instructions/dual_issue.cpp
    instructions/flat_memory.cpp
    instructions/hardware_registers.cpp
    instructions/matrix.cpp
    instructions/mixed_precision.cpp
    instructions/program_control.cpp
    instructions/scalar_alu.cpp
    instructions/scalar_float.cpp
    instructions/scalar_memory.cpp
    instructions/tensor_memory.cpp
    instructions/transposing_loads.cpp
    instructions/vector_bfloat.cpp
    instructions/vector_bits.cpp
    instructions/vector_compare.cpp
    instructions/vector_convert.cpp
    instructions/vector_division.cpp
    instructions/vector_dot.cpp
    instructions/vector_extremes.cpp
    instructions/vector_float.cpp
    instructions/vector_half.cpp
    instructions/vector_integer.cpp
    instructions/vector_integer16.cpp
    instructions/vector_lookup.cpp
    instructions/vector_small_floats.cpp
    instructions/vector_transcendental.cpp
    instructions/waits.cpp
    memory/atomic.cpp
    memory/atomic_tracker.cpp
    memory/data_format.cpp
    memory/flat_address.cpp
    memory/locate_buffer.cpp
    memory/locate_scalar.cpp
    memory/poll.cpp
    memory/resolve.cpp
    memory/straddle.cpp
    memory/tensor_transfer.cpp
    memory/tracking.cpp
    memory/transfer.cpp
    memory/transpose.cpp
    repertoire.cpp
    schedule/dispatch.cpp
    schedule/repetition.cpp
    schedule/worker.cpp
    schedule/workgroup.cpp
    schedule/workgroup_shadow.cpp
    state/barriers.cpp
    state/context.cpp
    state/origins.cpp
    state/shadow.cpp
    translate/chapters.cpp
    translate/footprint.cpp
    translate/instruction_set.cpp
    translate/layout.cpp
    translate/lowering.cpp
    translate/shortcut.cpp
    translate/translator.cpp
  PUBLIC wavecheck::isa wavecheck::memory
  PRIVATE wavecheck::layout wavecheck::matrix wavecheck::number fmt::fmt Threads::Threads)
# Lane loops vectorise only if square roots need not set errno. Those that cannot stay scalar.
# Wide vectors pass only between functions that are always inlined, so no calling convention applies.
target_compile_options(wavecheck_wave PRIVATE -fno-math-errno -fno-trapping-math -Wno-psabi
  $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
if(WAVECHECK_COVERAGE)
  target_compile_options(wavecheck_wave PRIVATE -O0 -fprofile-instr-generate -fcoverage-mapping)
  target_link_options(wavecheck_wave PUBLIC -fprofile-instr-generate)
endif()
