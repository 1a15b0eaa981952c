/* Tells wavecheck about the blocks of a program's own memory pool.
 *
 *   char *pool;
 *   hipMalloc((void **)&pool, 1 << 20);
 *   wavecheck_carve(pool + 256, 100, "weights");
 *   ...
 *   wavecheck_release(pool + 256);
 *
 * This is C, and needs no library. Outside `wavecheck run`, and in device code, it does nothing.
 */
#ifndef WAVECHECK_ANNOTATE_H
#define WAVECHECK_ANNOTATE_H

/* NOLINTBEGIN: this is C */
#include <stddef.h>

#if defined(__linux__) && defined(__GNUC__) && !defined(__HIP_DEVICE_COMPILE__) && \
    !defined(__CUDA_ARCH__)
#define WAVECHECK_ANNOTATIONS_ 1

/* The entry points are looked up by name, so that the program also starts with ROCm's runtime. The
 * reference is weak, because dlsym needs -ldl before glibc 2.34. */
static void* wavecheck_dlsym_(void*, const char*) __attribute__((weakref("dlsym")));

typedef void (*wavecheck_entry_)(size_t, size_t, const char*);

/* Each entry point is looked up once. `known` then holds it, or else its own address. */
static __inline__ void wavecheck_call_(void** known, const char* symbol, size_t address,
                                       size_t bytes, const char* name) {
  void* found = __atomic_load_n(known, __ATOMIC_RELAXED);
  wavecheck_entry_ entry;
  if (!found) {
    if (wavecheck_dlsym_) found = wavecheck_dlsym_(NULL, symbol);
    if (!found) found = known;
    __atomic_store_n(known, found, __ATOMIC_RELAXED);
  }
  if (found == known) return;
  __builtin_memcpy(&entry, &found, sizeof entry);
  entry(address, bytes, name);
}
#endif

#if defined(__HIP__) || defined(__CUDACC__)
#define WAVECHECK_ANNOTATION_ static __inline__ __attribute__((host, device))
#elif defined(__GNUC__) && __GNUC__ >= 11
/* Or gcc would warn that a block is used before it is written. */
#define WAVECHECK_ANNOTATION_ static __inline__ __attribute__((access(none, 1)))
#elif defined(__GNUC__)
#define WAVECHECK_ANNOTATION_ static __inline__
#else
#define WAVECHECK_ANNOTATION_ static inline
#endif

/* Makes these bytes of an allocation a buffer of its own, which findings call `name`. The rest of
 * the allocation is out of bounds until it is carved too. Blocks that the new one overlaps end. The
 * name is copied, and may be null. */
WAVECHECK_ANNOTATION_ void wavecheck_carve(const volatile void* pointer, size_t bytes,
                                           const char* name) {
#ifdef WAVECHECK_ANNOTATIONS_
  static void* known;
  wavecheck_call_(&known, "wavecheckCarve", (size_t)pointer, bytes, name);
#else
  (void)pointer, (void)bytes, (void)name;
#endif
}

/* Ends the block that starts here. A use by work that is submitted later is a use after free. */
WAVECHECK_ANNOTATION_ void wavecheck_release(const volatile void* pointer) {
#ifdef WAVECHECK_ANNOTATIONS_
  static void* known;
  wavecheck_call_(&known, "wavecheckRelease", (size_t)pointer, 0, NULL);
#else
  (void)pointer;
#endif
}

#undef WAVECHECK_ANNOTATION_
#undef WAVECHECK_ANNOTATIONS_
/* NOLINTEND */

#endif
