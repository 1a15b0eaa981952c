// What the programs of this folder share. Each plays the scene that its argument names.
//
// A scene whose name begins with "ok" is correct, and checks its own results. In any other,
// comments with the scene's name mark the lines that the finding must name.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#define EXPECT(condition)                                              \
  do {                                                                 \
    if (!(condition)) {                                                \
      std::fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
      std::exit(3);                                                    \
    }                                                                  \
  } while (false)
#define OK(call) EXPECT((call) == hipSuccess)

inline std::map<std::string, void (*)()> scenes;

#define SCENE(name)                                                 \
  void name();                                                      \
  const bool name##_is_listed = scenes.emplace(#name, name).second; \
  void name()

constexpr int kCount = 256;
constexpr size_t kBytes = kCount * sizeof(int);

inline volatile int sink;

inline hipStream_t new_stream() {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

inline int play(int count, char** arguments) {
  if (count == 1)
    for (const auto& [name, scene] : scenes) std::puts(name.c_str());
  else
    scenes.at(arguments[1])();
  return 0;
}
