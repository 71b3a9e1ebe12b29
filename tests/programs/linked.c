// The plainest user of OpenCL: three launches and a read.
#include "saxpy.h"

int main(void) {
  const Saxpy saxpy = open_saxpy();
  for (int i = 0; i < 3; ++i) CHECK(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
  SHOW(sum(saxpy.gpu.queue, saxpy.y));
  close_saxpy(saxpy);
  return 0;
}
