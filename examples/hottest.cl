// The kernel `hottest` of heat.c, taking 16 cells at a time.
kernel void hottest(global const float* heat, int size, global float* rows) {
  int y = get_global_id(0);
  float16 most = vload16(0, heat + y * size);
  for (int x = 1; x < size / 16; ++x) most = max(most, vload16(x, heat + y * size));
  float8 eight = max(most.lo, most.hi);
  float4 four = max(eight.lo, eight.hi);
  rows[y] = max(max(four.x, four.y), max(four.z, four.w));
}
