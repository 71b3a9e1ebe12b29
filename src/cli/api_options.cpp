#include "cli/api_options.h"

namespace gputap::cli {

void add_header_options(std::vector<Option>& options, apigen::Request& request) {
  options.insert(
      options.end(),
      {{"-I,--header-dir", "DIR", "Look for headers here", &request.include_directories},
       {"-D,--define", "NAME[=VALUE]", "Define a macro for the headers", &request.defines},
       {"--pkg-config", "NAME", "Take flags and the library from this package", &request.packages},
       {"--functions", "PATTERN", "Wrap only the functions that match", &request.functions},
       {"--skip", "PATTERN", "Leave out the functions that match", &request.skip},
       {"--overlay", "FILE", "Lengths, outputs and error results that the header does not give",
        &request.overlay}});
}

}  // namespace gputap::cli
