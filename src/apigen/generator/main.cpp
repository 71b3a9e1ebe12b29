// gputap-apigen OVERLAY SOURCE_DIRECTORY DESCRIPTION_FILE [COMPILER_ARGUMENT...]
#include "apigen/generator/cupti.h"
#include "apigen/generator/wrappers.h"
#include "support/error.h"
#include "support/file.h"

int main(int argc, char** argv) {
  using namespace gputap;
  using namespace gputap::apigen;
  try {
    if (argc < 4)
      throw Error("usage: gputap-apigen OVERLAY SOURCE_DIR DESCRIPTION [-I...] [-D...]");
    const Overlay overlay = read_overlay(argv[1]);
    const std::filesystem::path directory = argv[2];
    const Header header(overlay, {argv + 4, argv + argc});
    const bool cupti = overlay.style == "cupti";
    const Plan plan = make_plan(header, overlay,
                                cupti ? cupti_declarations(header, overlay) : header.functions());
    write_file(directory / "wrappers.cpp",
               (cupti ? cupti_callbacks_source : wrappers_source)(plan, overlay));
    write_file(directory / "real.h", cupti ? "" : real_functions_header(plan, overlay));
    write_file(argv[3], serialize(plan.description));
    return 0;
  } catch (const std::exception& error) {
    notify(error.what());
    return 2;
  }
}
