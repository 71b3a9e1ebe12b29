// Kernels for coverage_scenes.py.
#define I get_global_id(0)

typedef struct {
  global float* cells;
} Row;
typedef struct {
  int tag;
  union {
    float real;
    uint bits;
  };
} Either;

kernel void twice(global float* data) { data[I] *= 2; }
kernel void fill(global float* data, float value) { data[I] = value; }
kernel void put(global uint* bits, uint value) { bits[I] = value; }
kernel void spread(global float* data) { data[1] += data[0]; }
kernel void look(global const void* raw, global float* out) { out[I] = *(global const float*)raw; }
kernel void chars(global char* bytes, float value) { ((global float*)bytes)[I] = value; }
kernel void either(global Either* items, float value) { items[I].real = value; }
kernel void rows(global Row* table, float value) { table->cells[I] = value; }
kernel void addresses(global ulong* table, float value) { ((global float*)*table)[I] = value; }
kernel void below(global float* data, float value) { data[-1] = value; }

// The two meet: each goes on once it has seen the other's flag, or has tried for long enough.
void meet(volatile global int* own, volatile global int* other) {
  *own = 1;
  for (long i = 0; i < 1L << 36 && *other == 0; ++i) continue;
}
kernel void innocent(global float* x, global int* flags) {
  meet(flags, flags + 1);
  x[0] = 1;
}
kernel void guilty(volatile global float* y, global int* flags) {
  y[0] = NAN;
  meet(flags + 1, flags);
}
kernel void hold(global float* data, volatile global int* flag) {
  while (*flag == 0) continue;
  data[0] = 1;
}
