// The line tables of Python's code objects.
#include "model/python_code.h"
#include "target.h"

void gputap::fuzz::read_input(std::string_view input) {
  const auto minor = take<uint8_t>(input);
  const auto first_line = take<uint32_t>(input);
  const model::PythonLines lines(minor, first_line, input);
  for (uint64_t offset = 1; offset != 0; offset *= 2) lines.at(offset - 1);
}
