// Kernels for value_scenes.py.
#ifndef REAL
#define REAL float
#endif
typedef REAL real;
#define I get_global_id(0)

typedef struct {
  int id;
  float position[2][2];
  double mass;
} Particle;
typedef struct {
  int count;
  ulong data;  // An address: OpenCL C allows no pointer here.
} Span;
typedef struct Node {
  global struct Node* next;
  float value;
} Node;

kernel void scale(real factor, global const real* in, global real* out) { out[I] = factor * in[I]; }
kernel void divide(global const real* in, global real* out) { out[I] = 1 / in[I]; }
kernel void bump(global real* data, real by) { data[I] += by; }
kernel void put(global uint* bits, uint value) { bits[I] = value; }
kernel void opaque(global void* raw, uint value) { ((global uint*)raw)[I] = value; }
kernel void poke(global float* data, ulong at) { data[at] = 1; }

kernel void every_type(global char* i8, global uchar* u8, global short* i16, global ushort* u16,
                       global int* i32, global uint* u32, global long* i64, global ulong* u64,
                       global half* f16, global float* f32, global double* f64,
                       global float4* vectors, global float3* triples, global Particle* particles,
                       global ushort* brain, int at, float value, local float* scratch) {
  i8[at] = i16[at] = i32[at] = -7;
  u8[at] = u16[at] = u32[at] = 200;
  i64[at] = LONG_MIN + (long)value;
  u64[at] = ULONG_MAX - (ulong)value;
  vstore_half(value, at, f16);
  f32[at] = f64[at] = vectors[at].z = triples[at].y = particles[at].position[1][0] = value;
  brain[at] = as_uint(value) >> 16;
}

kernel void spoil(global half* f16, global double* f64, global float4* vectors,
                  global Particle* particles, global ushort* brain, int which) {
  if (which == 0) vstore_half(NAN, 5, f16);
  if (which == 1) f64[5] = NAN;
  if (which == 2) vectors[5].z = NAN;
  if (which == 3) particles[5].mass = NAN;
  if (which == 4) brain[5] = 0x7fc0;
}

kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
  int2 at = (int2)(I, get_global_id(1));
  write_imagef(out, at, read_imagef(in, sampler, at + (int2)(1, 0)));
}

kernel void double_span(Span span) { ((global float*)span.data)[I] *= 2; }
kernel void walk(global Node* node, global float* sum) {
  for (*sum = 0; node; node = node->next) *sum += node->value++;
}
