// A 32x8 block transposes one 32x32 tile through padded LDS.
kernel void transpose(global const float* in, global float* out, int rows, int cols) {
  local float tile[32][33];
  int tx = (int)get_local_id(0), ty = (int)get_local_id(1);
  int r0 = (int)(get_group_id(0) * 32), c0 = (int)(get_group_id(1) * 32);
  for (int j = ty; j < 32; j += 8)
    if (r0 + j < rows && c0 + tx < cols) tile[j][tx] = in[(r0 + j) * cols + c0 + tx];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = ty; j < 32; j += 8)
    if (c0 + j < cols && r0 + tx < rows) out[(c0 + j) * rows + r0 + tx] = tile[tx][j];
}
