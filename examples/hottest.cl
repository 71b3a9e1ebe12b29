// The kernel `hottest` of heat.c, taking 16 cells at a time. It does so in fours, since every CPU
// has registers of that width, and PoCL warns of wider vectors on those that do not.
kernel void hottest(global const float* heat, int size, global float* rows) {
  int y = get_global_id(0);
  float4 most = -INFINITY;
  for (int x = 0; x < size / 16; ++x) {
    global const float* cells = heat + y * size + 16 * x;
    float4 left = max(vload4(0, cells), vload4(1, cells));
    float4 right = max(vload4(2, cells), vload4(3, cells));
    most = max(most, max(left, right));
  }
  rows[y] = max(max(most.x, most.y), max(most.z, most.w));
}
