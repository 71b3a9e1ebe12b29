// What each OpenCL layer of the tests has. The layer defines `change`.
#pragma once

#include <CL/cl_layer.h>

static const struct _cl_icd_dispatch* driver;
static void change(struct _cl_icd_dispatch* dispatch);

// NOLINTBEGIN(misc-definitions-in-headers)
cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value_size >= sizeof version) *(cl_layer_api_version*)param_value = version;
  if (param_value_size_ret != NULL) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const struct _cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const struct _cl_icd_dispatch** layer_dispatch_ret) {
  static struct _cl_icd_dispatch ours;
  driver = target_dispatch;
  change(&ours);
  *num_entries_ret = num_entries;
  *layer_dispatch_ret = &ours;
  return CL_SUCCESS;
}
// NOLINTEND(misc-definitions-in-headers)
