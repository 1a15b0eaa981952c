// Functions that take the place of virtual ones in PyTorch: see wavecheck/_torch/native.py. They
// are here and not in Python because PyTorch calls them with its locks held, and after Python has
// ended. None looks at its arguments, so one serves for all that return the same type.
#include <cstdint>

namespace wavecheck::python {

// As c10::Device and c10::Stream are laid out.
struct TorchDevice {
  std::int8_t type;
  std::int8_t index;
};
struct TorchStream {
  TorchDevice device;
  std::int64_t id;
};

constexpr TorchDevice kGpu{.type = 1, .index = 0};  // "cuda:0"

#pragma GCC visibility push(default)

// As a bool, as a count of devices, and as c10::DeviceType::CUDA.
extern "C" int wavecheck_torch_one() { return 1; }

extern "C" TorchDevice wavecheck_torch_device() { return kGpu; }

extern "C" TorchStream wavecheck_torch_stream() { return {kGpu, 0}; }

#pragma GCC visibility pop

}  // namespace wavecheck::python
