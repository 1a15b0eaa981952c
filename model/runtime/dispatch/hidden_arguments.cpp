#include "model/runtime/dispatch/hidden_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/target/unsupported.hpp"

namespace wavecheck::runtime {

std::vector<HiddenSlot> hidden_slots_of(const isa::KernelInfo& kernel) {
  using enum Hidden;
  struct Kind {
    std::string_view name;
    std::optional<Hidden> value;
  };
  // HIP has no global offset and no device-side queues.
  static constexpr auto kKinds = std::to_array<Kind>({
      {"hidden_block_count_x", block_count_x},
      {"hidden_block_count_y", block_count_y},
      {"hidden_block_count_z", block_count_z},
      {"hidden_group_size_x", group_size_x},
      {"hidden_group_size_y", group_size_y},
      {"hidden_group_size_z", group_size_z},
      {"hidden_remainder_x", remainder_x},
      {"hidden_remainder_y", remainder_y},
      {"hidden_remainder_z", remainder_z},
      {"hidden_grid_dims", grid_dims},
      {"hidden_dynamic_lds_size", dynamic_lds_size},
      {"hidden_shared_base", shared_base},
      {"hidden_private_base", private_base},
      {"hidden_queue_ptr", queue_ptr},
      {"hidden_hostcall_buffer", hostcall_buffer},
      {"hidden_printf_buffer", printf_buffer},
      {"hidden_heap_v1", heap},
      {"hidden_multigrid_sync_arg", grid_state},
      {"hidden_none", {}},
      {"hidden_global_offset_x", {}},
      {"hidden_global_offset_y", {}},
      {"hidden_global_offset_z", {}},
      {"hidden_default_queue", {}},
      {"hidden_completion_action", {}},
  });
  std::vector<HiddenSlot> slots;
  for (const isa::Argument& argument : kernel.hidden_arguments) {
    const auto kind = std::ranges::find(kKinds, argument.kind, &Kind::name);
    if (kind == kKinds.end())
      throw Unsupported(
          fmt::format("the argument {} of the kernel {}", argument.kind, kernel.name));
    if (kind->value) slots.push_back({*kind->value, argument.offset, std::min(argument.size, 8U)});
  }
  return slots;
}

}  // namespace wavecheck::runtime
