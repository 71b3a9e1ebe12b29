// The conditions in an OpenCL source. The parts are the source, a header, options and devices.
#include "binary/opencl/device_macros.h"
#include "target.h"

void gputap::fuzz::read_input(std::string_view input) {
  std::vector<std::string_view> parts = parts_of(input);
  parts.resize(4);
  binary::read_as_devices_do(
      {std::string(parts[0]), std::string(parts[2]), {{"a.h", std::string(parts[1])}}}, parts[3]);
}
