// Every way to launch a kernel, and the graphs whose launches cannot be saved.
#include <algorithm>
#include <span>

#include "crosscheck/card/interposer.hpp"

namespace wavecheck::card {

using runtime::Dim3;
using runtime::LaunchShape;

// hipLaunchConfig_t; and HIP_LAUNCH_CONFIG, whose size of LDS has 32 bits.
struct LaunchConfig {
  struct Attribute {
    int id;
    alignas(8) u32 value[16];
  };

  Dim3 grid, workgroup;
  std::size_t lds_bytes;
  void* stream;
  const Attribute* attributes;
  u32 attribute_count;
};

namespace {

LaunchShape shape_of(Dim3 grid, Dim3 workgroup, std::size_t lds_bytes, bool cooperative = false) {
  return {grid, workgroup, static_cast<u32>(lds_bytes), LaunchShape::Unit::workgroups, cooperative};
}

LaunchShape shape_of(const LaunchConfig& config) {
  constexpr int kCooperative = 2, kClusterSize = 4;
  LaunchShape shape = shape_of(config.grid, config.workgroup, config.lds_bytes);
  for (const auto& [id, value] : std::span(config.attributes, config.attribute_count)) {
    if (id == kCooperative) shape.cooperative = value[0] != 0;
    if (id == kClusterSize) shape.cluster = {value[0], value[1], value[2]};
  }
  return shape;
}

template <class... Arguments>
int launch(const LaunchCall& call, const char* name, Arguments... arguments) {
  return record_if_wanted(call, [&] { return real_runtime().call(name, arguments...); });
}

template <class Bytes>
int launch_plainly(const char* name, bool cooperative, const void* function, Dim3 grid,
                   Dim3 workgroup, void** arguments, Bytes lds_bytes, void* stream) {
  return launch({function, shape_of(grid, workgroup, lds_bytes, cooperative), arguments}, name,
                function, grid, workgroup, arguments, lds_bytes, stream);
}

void begin_capture(Recorder& recorder) { ++recorder.captures; }

int end_capture(const char* name, void* stream, void* graph) {
  // A capture that was spoilt ends too, with an error.
  with_recorder([](Recorder& recorder) { recorder.captures -= recorder.captures != 0 ? 1 : 0; });
  return real_runtime().call(name, stream, graph);
}

void note_graph(Recorder& recorder) { recorder.note("the launches of graphs are not saved"); }

}  // namespace

WAVECHECK_INTERPOSED int hipLaunchKernel(const void* function, Dim3 grid, Dim3 workgroup,
                                         void** arguments, std::size_t lds_bytes, void* stream) {
  return launch_plainly(__func__, false, function, grid, workgroup, arguments, lds_bytes, stream);
}

WAVECHECK_INTERPOSED int hipLaunchKernel_spt(const void* function, Dim3 grid, Dim3 workgroup,
                                             void** arguments, std::size_t lds_bytes,
                                             void* stream) {
  return launch_plainly(__func__, false, function, grid, workgroup, arguments, lds_bytes, stream);
}

WAVECHECK_INTERPOSED int hipLaunchCooperativeKernel(const void* function, Dim3 grid, Dim3 workgroup,
                                                    void** arguments, u32 lds_bytes, void* stream) {
  return launch_plainly(__func__, true, function, grid, workgroup, arguments, lds_bytes, stream);
}

WAVECHECK_INTERPOSED int hipLaunchCooperativeKernel_spt(const void* function, Dim3 grid,
                                                        Dim3 workgroup, void** arguments,
                                                        u32 lds_bytes, void* stream) {
  return launch_plainly(__func__, true, function, grid, workgroup, arguments, lds_bytes, stream);
}

WAVECHECK_INTERPOSED int hipExtLaunchKernel(const void* function, Dim3 grid, Dim3 workgroup,
                                            void** arguments, std::size_t lds_bytes, void* stream,
                                            void* start, void* stop, int flags) {
  return launch({function, shape_of(grid, workgroup, lds_bytes), arguments}, __func__, function,
                grid, workgroup, arguments, lds_bytes, stream, start, stop, flags);
}

WAVECHECK_INTERPOSED int hipLaunchKernelExC(const LaunchConfig* config, const void* function,
                                            void** arguments) {
  if (config == nullptr) return real_runtime().call(__func__, config, function, arguments);
  return launch({function, shape_of(*config), arguments}, __func__, config, function, arguments);
}

WAVECHECK_INTERPOSED int hipDrvLaunchKernelEx(const LaunchConfig* config, const void* function,
                                              void** arguments, void** extra) {
  if (config == nullptr) return real_runtime().call(__func__, config, function, arguments, extra);
  return launch({function, shape_of(*config), arguments, extra}, __func__, config, function,
                arguments, extra);
}

WAVECHECK_INTERPOSED int hipModuleLaunchKernel(const void* function, u32 grid_x, u32 grid_y,
                                               u32 grid_z, u32 x, u32 y, u32 z, u32 lds_bytes,
                                               void* stream, void** arguments, void** extra) {
  return launch(
      {function, shape_of({grid_x, grid_y, grid_z}, {x, y, z}, lds_bytes), arguments, extra},
      __func__, function, grid_x, grid_y, grid_z, x, y, z, lds_bytes, stream, arguments, extra);
}

WAVECHECK_INTERPOSED int hipModuleLaunchCooperativeKernel(const void* function, u32 grid_x,
                                                          u32 grid_y, u32 grid_z, u32 x, u32 y,
                                                          u32 z, u32 lds_bytes, void* stream,
                                                          void** arguments) {
  return launch(
      {function, shape_of({grid_x, grid_y, grid_z}, {x, y, z}, lds_bytes, true), arguments},
      __func__, function, grid_x, grid_y, grid_z, x, y, z, lds_bytes, stream, arguments);
}

// HIP's headers gave this one C++ linkage until version 6.
#define WAVECHECK_MANGLED_LAUNCH                                                                   \
  "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_" \
  "j"

WAVECHECK_INTERPOSED int hipExtModuleLaunchKernel(const void* function, u32 items_x, u32 items_y,
                                                  u32 items_z, u32 x, u32 y, u32 z,
                                                  std::size_t lds_bytes, void* stream,
                                                  void** arguments, void** extra, void* start,
                                                  void* stop, u32 flags) {
  // A workgroup that is larger than the grid shrinks.
  LaunchShape shape =
      shape_of({items_x, items_y, items_z},
               {std::min(x, items_x), std::min(y, items_y), std::min(z, items_z)}, lds_bytes);
  shape.grid_unit = LaunchShape::Unit::work_items;
  return launch({function, shape, arguments, extra},
                real_runtime().find(__func__) != nullptr ? __func__ : WAVECHECK_MANGLED_LAUNCH,
                function, items_x, items_y, items_z, x, y, z, lds_bytes, stream, arguments, extra,
                start, stop, flags);
}

WAVECHECK_INTERPOSED
__attribute__((alias("hipExtModuleLaunchKernel"))) decltype(hipExtModuleLaunchKernel)
    mangled_launch __asm__(WAVECHECK_MANGLED_LAUNCH);

WAVECHECK_INTERPOSED int hipStreamBeginCapture(void* stream, int mode) {
  return pass_on(begin_capture, __func__, stream, mode);
}

WAVECHECK_INTERPOSED int hipStreamBeginCapture_spt(void* stream, int mode) {
  return pass_on(begin_capture, __func__, stream, mode);
}

WAVECHECK_INTERPOSED int hipStreamBeginCaptureToGraph(void* stream, void* graph, void* nodes,
                                                      void* edges, std::size_t count, int mode) {
  return pass_on(begin_capture, __func__, stream, graph, nodes, edges, count, mode);
}

WAVECHECK_INTERPOSED int hipStreamEndCapture(void* stream, void* graph) {
  return end_capture(__func__, stream, graph);
}

WAVECHECK_INTERPOSED int hipStreamEndCapture_spt(void* stream, void* graph) {
  return end_capture(__func__, stream, graph);
}

WAVECHECK_INTERPOSED int hipGraphLaunch(void* graph, void* stream) {
  return pass_on(note_graph, __func__, graph, stream);
}

WAVECHECK_INTERPOSED int hipGraphLaunch_spt(void* graph, void* stream) {
  return pass_on(note_graph, __func__, graph, stream);
}

}  // namespace wavecheck::card
