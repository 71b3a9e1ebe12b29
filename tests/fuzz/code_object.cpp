// AMDGPU code objects and offload bundles.
#include "att/code_object.h"

#include "device_code.h"

void gputap::fuzz::read_input(std::string_view input) {
  const std::filesystem::path file = as_file(input);
  read_device_code(input, file);
  att::CodeObject object(file);
  if (const att::CodeObject::Function* last = object.function_before(UINT64_MAX)) {
    for (const uint64_t address :
         {last->range.start, last->range.start + 16, last->range.end - 4}) {
      if (object.has_code_at(address)) object.source_at(address);
    }
  }
}
