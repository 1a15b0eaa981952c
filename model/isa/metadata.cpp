#include "model/isa/metadata.hpp"

#include <llvm/BinaryFormat/MsgPackReader.h>

#include <limits>

#include "model/isa/llvm_support.hpp"

namespace wavecheck::isa {
namespace {

using llvm::msgpack::Type;

constexpr const char* kWhat = "the code object's metadata";
constexpr std::uint32_t kLargestKernarg = 1 << 20;

// Walks the document in place. LLVM's tree of it trusts its input, and a library's is megabytes.
class Cursor {
 public:
  explicit Cursor(std::string_view document) : reader_(llvm::StringRef(document)) {}

  std::string_view text() { return next(Type::String).Raw; }
  bool boolean() { return next(Type::Boolean).Bool; }

  std::uint32_t number() {
    const llvm::msgpack::Object object = next();
    if ((object.Kind != Type::UInt && object.Kind != Type::Int) ||
        object.UInt > std::numeric_limits<std::uint32_t>::max())
      throw_damaged(kWhat, "a size or count is no 32-bit number");
    return static_cast<std::uint32_t>(object.UInt);
  }

  // `visit` must read or skip each element, or the value of each key.
  template <class Visit>
  void elements(Visit visit) {
    for (std::size_t left = next(Type::Array).Length; left > 0; --left) visit();
  }
  template <class Visit>
  void fields(Visit visit) {
    for (std::size_t left = next(Type::Map).Length; left > 0; --left) visit(text());
  }

  void skip() {
    for (std::uint64_t left = 1; left > 0; --left) {
      const llvm::msgpack::Object object = next();
      if (object.Kind == Type::Array) left += object.Length;
      if (object.Kind == Type::Map) left += 2 * object.Length;
    }
  }

 private:
  llvm::msgpack::Object next() {
    llvm::msgpack::Object object;
    if (!value_of(reader_.read(object), kWhat)) throw_damaged(kWhat, "it ends too soon");
    return object;
  }

  llvm::msgpack::Object next(Type type) {
    const llvm::msgpack::Object object = next();
    if (object.Kind != type) throw_damaged(kWhat, "a value has the wrong type");
    return object;
  }

  llvm::msgpack::Reader reader_;
};

void read_argument(Cursor& cursor, KernelInfo& kernel) {
  Argument argument;
  cursor.fields([&](std::string_view key) {
    if (key == ".value_kind")
      argument.kind = cursor.text();
    else if (key == ".offset")
      argument.offset = cursor.number();
    else if (key == ".size")
      argument.size = cursor.number();
    else
      cursor.skip();
  });
  const bool hidden = argument.kind.starts_with("hidden_");
  if (!hidden && argument.offset < kernel.explicit_bytes())
    throw_damaged(kWhat, "a kernel's arguments overlap");
  if (std::uint64_t{argument.offset} + argument.size > kLargestKernarg)
    throw_damaged(kWhat, "a kernel's arguments take over 1 MiB");
  kernel.kernarg_bytes = std::max(kernel.kernarg_bytes, argument.offset + argument.size);
  (hidden ? kernel.hidden_arguments : kernel.arguments).push_back(std::move(argument));
}

std::array<std::uint32_t, 3> read_extents(Cursor& cursor) {
  std::vector<std::uint32_t> extents;
  cursor.elements([&] { extents.push_back(cursor.number()); });
  if (extents.size() != 3)
    throw_damaged(kWhat, "the size of a workgroup or cluster has not three extents");
  return {extents[0], extents[1], extents[2]};
}

KernelInfo read_kernel(Cursor& cursor) {
  KernelInfo kernel;
  std::uint32_t segment_bytes = 0;
  cursor.fields([&](std::string_view key) {
    // clang-format off
    if      (key == ".name")                       kernel.name = cursor.text();
    else if (key == ".symbol")                     kernel.descriptor_symbol = cursor.text();
    else if (key == ".args")                       cursor.elements([&] { read_argument(cursor, kernel); });
    else if (key == ".kernarg_segment_size")       segment_bytes = cursor.number();
    else if (key == ".group_segment_fixed_size")   kernel.lds_bytes = cursor.number();
    else if (key == ".private_segment_fixed_size") kernel.scratch_bytes = cursor.number();
    else if (key == ".max_flat_workgroup_size")    kernel.max_workgroup_size = cursor.number();
    else if (key == ".reqd_workgroup_size")        kernel.required_workgroup_size = read_extents(cursor);
    else if (key == ".cluster_dims")               kernel.cluster_size = read_extents(cursor);
    else if (key == ".wavefront_size")             kernel.wave_size = cursor.number();
    else if (key == ".sgpr_count")                 kernel.sgprs = cursor.number();
    else if (key == ".vgpr_count")                 kernel.vgprs = cursor.number();
    else if (key == ".uses_dynamic_stack")         kernel.dynamic_stack = cursor.boolean();
    else if (key == ".uniform_work_group_size")    kernel.uniform_workgroups = cursor.number() != 0;
    else                                           cursor.skip();
    // clang-format on
  });
  if (segment_bytes > kLargestKernarg) throw_damaged(kWhat, "a kernel's arguments take over 1 MiB");
  if (kernel.wave_size != 32 && kernel.wave_size != 64)
    throw_damaged(kWhat, "a kernel's wave size is neither 32 nor 64");
  kernel.kernarg_bytes = std::max(kernel.kernarg_bytes, segment_bytes);
  return kernel;
}

}  // namespace

std::vector<KernelInfo> read_kernels(std::string_view metadata) {
  Cursor cursor(metadata);
  std::vector<KernelInfo> kernels;
  cursor.fields([&](std::string_view key) {
    if (key == "amdhsa.kernels")
      cursor.elements([&] { kernels.push_back(read_kernel(cursor)); });
    else
      cursor.skip();
  });
  return kernels;
}

}  // namespace wavecheck::isa
