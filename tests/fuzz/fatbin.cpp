// Fatbins, and the cubins and PTX in them.
#include "device_code.h"

void gputap::fuzz::read_input(std::string_view input) { read_device_code(input, as_file(input)); }
