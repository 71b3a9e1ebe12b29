// A small C library to trace. Its bins divide the range from 0 to 1.
#pragma once

#include <stddef.h>

typedef struct Histogram* histogram_t;
typedef enum { HISTOGRAM_OK, HISTOGRAM_OUT_OF_RANGE } histogram_status;

histogram_t histogram_create(const char* name, size_t bins);
histogram_status histogram_add(histogram_t histogram, const float* values, size_t count);
// Gives at most `room` counts, and returns how many it gave.
size_t histogram_read(histogram_t histogram, int* counts, size_t room);
void histogram_destroy(histogram_t histogram);
