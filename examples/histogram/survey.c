// Uses the library carelessly: it ignores an error, and never destroys its histogram.
#include <stdio.h>

#include "histogram.h"

int main(void) {
  const float monday[] = {0.1F, 0.6F, 0.7F};
  const float tuesday[] = {0.2F, 1.5F, 0.9F};
  histogram_t scores = histogram_create("scores", 2);
  histogram_add(scores, monday, 3);
  histogram_add(scores, tuesday, 3);

  int counts[8];
  histogram_read(scores, counts, 8);
  printf("%d low, %d high\n", counts[0], counts[1]);
  return 0;
}
