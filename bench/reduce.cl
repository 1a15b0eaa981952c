// A block sums 256 elements with an LDS tree and adds the sum to the total atomically.
kernel void reduce(global const unsigned* in, global unsigned* total, int n) {
  local unsigned part[256];
  int t = (int)get_local_id(0);
  int i = (int)(get_group_id(0) * 256 + t);
  part[t] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = 128; s > 0; s >>= 1) {
    if (t < s) part[t] += part[t + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 0) atomic_add(total, part[0]);
}
