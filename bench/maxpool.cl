// NHWC 3x3 maximum, stride 2, padding 1: one output per thread, divisors known only at run time.
kernel void maxpool(global const float* in, global float* out, int h, int w, int c, int oh, int ow,
                    int total) {
  int i = (int)(get_group_id(0) * get_local_size(0) + get_local_id(0));
  if (i >= total) return;
  int k = i % c, ox = i / c % ow, oy = i / c / ow % oh, n = i / c / ow / oh;
  float best = -INFINITY;
  for (int dy = 0; dy < 3; ++dy)
    for (int dx = 0; dx < 3; ++dx) {
      int y = 2 * oy - 1 + dy, x = 2 * ox - 1 + dx;
      if (y >= 0 && y < h && x >= 0 && x < w) best = fmax(best, in[((n * h + y) * w + x) * c + k]);
    }
  out[i] = best;
}
