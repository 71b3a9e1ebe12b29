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
kernel void low_bits(global uint* bits, global uint* out) { out[I] = bits[I] & 1; }
kernel void spread(global float* data) { data[1] += data[0]; }
kernel void look(global const void* raw, global float* out) { out[I] = *(global const float*)raw; }
kernel void chars(global char* bytes, float value) { ((global float*)bytes)[I] = value; }
kernel void either(global Either* items, float value) { items[I].real = value; }
kernel void rows(global Row* table, float value) { table->cells[I] = value; }
kernel void addresses(global ulong* table, float value) { ((global float*)*table)[I] = value; }
kernel void below(global float* data, float value) { data[-1] = value; }
typedef struct {
  ulong address;
} Far;
kernel void by_value(Far row, float value) { ((global float*)row.address)[I] = value; }

// Floats behind integer pointers, and integers that only look like NaN.
kernel void cast(global uchar* out, float value) { *(global float*)(out + 4 * I) = value; }
global uchar* place(global uchar* base, size_t index) { return &base[4 * index]; }
void store(global void* to, float value) { *(global float*)to = value; }
kernel void cast_in_callee(global uchar* out, float value) { store(place(out, I), value); }
kernel void cast_and_count(global int* out, float value) {
  out[0] = 1;
  ((global float*)out)[I + 1] = value;
}
kernel void cast_by_integer(global uint* out, float value) {
  ulong address = (ulong)out + 4 * I;
  *(global float*)address = value;
}
kernel void as_bits(global uint* out, float value) {
  uint bits = as_uint(value);
  out[I] = bits;
}
kernel void exchanged(global int* out, float value) { atomic_xchg(out + I, as_int(value)); }
kernel void through_union(global uint* out, float value) {
  Either item = {.real = value};
  out[I] = item.bits;
}
kernel void converted(global int* out, float value) { out[I] = value - 2; }
kernel void beside_cast(global int* out, global uchar* reals) {
  out[I] = *(global float*)(reals + 4 * I) - 1;
}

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
