// Streaming: one element per thread.
kernel void saxpy(global const float* x, global float* y, float a, int n) {
  int i = (int)(get_group_id(0) * get_local_size(0) + get_local_id(0));
  if (i < n) y[i] = a * x[i] + y[i];
}
