extern "C" __attribute__((global)) void plain() {}

#ifdef __gfx1250__
extern "C" __attribute__((global, cluster_dims(2, 1, 1))) void in_pairs() {}
#endif
