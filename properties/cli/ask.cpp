// ask LIBRARY FUNCTION: prints what a function returns. It has no HIP code of its own.
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  void* library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library == nullptr) return 1;
  std::printf("%d\n", reinterpret_cast<int (*)()>(dlsym(library, argv[2]))());
  return dlclose(library);
}
