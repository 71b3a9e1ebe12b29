// Gives the driver a clock with its own zero, which runs fast by PPM parts in a million. With
// ZERO_EVERY, some commands have no "queued" stamp.
#include <stdlib.h>

#include "layer.h"

static cl_int stamp(cl_event event, cl_profiling_info name, size_t size, void* value, size_t* out) {
  static long queued;
  const cl_int status = driver->clGetEventProfilingInfo(event, name, size, value, out);
  if (status != CL_SUCCESS || value == NULL) return status;
  cl_ulong* ns = value;
  const long ppm = strtol(getenv("PPM"), NULL, 10);
  *ns += 5000000000 + *ns / 1000000 * ppm + *ns % 1000000 * ppm / 1000000;
  const char* every = getenv("ZERO_EVERY");
  if (name == CL_PROFILING_COMMAND_QUEUED && every != NULL &&
      queued++ % strtol(every, NULL, 10) == 0)
    *ns = 0;
  return status;
}

static void change(struct _cl_icd_dispatch* dispatch) { dispatch->clGetEventProfilingInfo = stamp; }
