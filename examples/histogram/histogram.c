#include "histogram.h"

#include <stdlib.h>

struct Histogram {
  const char* name;
  size_t bins;
  int counts[];
};

histogram_t histogram_create(const char* name, size_t bins) {
  histogram_t histogram = calloc(1, sizeof *histogram + bins * sizeof(int));
  if (histogram != NULL) *histogram = (struct Histogram){name, bins};
  return histogram;
}

histogram_status histogram_add(histogram_t histogram, const float* values, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (!(values[i] >= 0 && values[i] < 1)) return HISTOGRAM_OUT_OF_RANGE;
    ++histogram->counts[(size_t)(values[i] * (double)histogram->bins)];
  }
  return HISTOGRAM_OK;
}

size_t histogram_read(histogram_t histogram, int* counts, size_t room) {
  const size_t count = room < histogram->bins ? room : histogram->bins;
  for (size_t i = 0; i < count; ++i) counts[i] = histogram->counts[i];
  return count;
}

void histogram_destroy(histogram_t histogram) { free(histogram); }
