#pragma once

#define KERNEL __kernel
#if PRECISION == 64
typedef double real;
typedef double3 real3;
#else
typedef float real;
typedef float3 real3;
#endif
