// One block of 256 threads per row, with LDS trees for the maximum and the sum.
kernel void softmax(global const float* in, global float* out, int cols) {
  local float part[256];
  int t = (int)get_local_id(0);
  int row = (int)(get_group_id(0) * cols);

  float top = -INFINITY;
  for (int j = t; j < cols; j += 256) top = fmax(top, in[row + j]);
  part[t] = top;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = 128; s > 0; s >>= 1) {
    if (t < s) part[t] = fmax(part[t], part[t + s]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  top = part[0];
  barrier(CLK_LOCAL_MEM_FENCE);  // Every thread reads part[0] before it is reused.

  float sum = 0;
  for (int j = t; j < cols; j += 256) {
    float e = exp(in[row + j] - top);
    out[row + j] = e;
    sum += e;
  }
  part[t] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = 128; s > 0; s >>= 1) {
    if (t < s) part[t] += part[t + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  float inverse = 1.0f / part[0];
  for (int j = t; j < cols; j += 256) out[row + j] *= inverse;
}
