// Plain C++, for the host as well.
#pragma once

namespace wavecheck::device {

// One spatial axis. Tap t of output position o reads input position
// o * stride + t * dilation - pad_left, if that exists.
struct PoolAxis {
  int input_length;
  unsigned output_length;
  int window;
  int stride;
  int dilation;
  int pad_left;
};

// Of an NHWC tensor, in elements. Channels are adjacent.
struct PixelStrides {
  long long n, h, w;
};

struct PoolArguments {
  const void* input;
  void* output;
  int* index;  // laid out as the output; unused without output_index
  PixelStrides input_strides;
  PixelStrides output_strides;
  PoolAxis h, w;
  unsigned batch;
  unsigned channels;
};

}  // namespace wavecheck::device
