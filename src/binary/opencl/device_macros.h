// An OpenCL source is compiled by its driver, under macros that libclang does not have.
#pragma once

#include "binary/opencl/source.h"

namespace gputap::binary {

struct DeviceReading {
  // With the macros that follow from what the devices say of themselves.
  OpenClSource source;
  // If the source also tests macros that only the driver knows: the same, with all that those
  // decide made unusable. A type that comes out alike in both does not depend on them.
  std::optional<OpenClSource> spoiled;
  bool has_narrow_addresses = false;
};

// `devices` is as for opencl_kernels().
DeviceReading read_as_devices_do(const OpenClSource& source, std::string_view devices);

}  // namespace gputap::binary
