#include "binary/nvidia/sass.h"

#include <fmt/format.h>
#include <unistd.h>

#include "support/error.h"
#include "support/file.h"
#include "support/subprocess.h"
#include "support/text.h"

namespace gputap::binary::nvidia {
namespace {

std::string find_nvdisasm() {
  for (const char* variable : {"PATH", "CUDA_HOME", "CUDA_PATH", ""}) {
    const char* value = *variable != '\0' ? std::getenv(variable) : "/usr/local/cuda";
    for (const std::string_view folder : split(value != nullptr ? value : "", ':')) {
      std::string path = fmt::format("{}{}/nvdisasm", folder, *variable == 'P' ? "" : "/bin");
      if (access(path.c_str(), X_OK) == 0) return path;
    }
  }
  throw Error("nvdisasm was not found; put it on PATH, or set CUDA_HOME");
}

}  // namespace

Sass disassemble_sass(std::string_view cubin, const std::vector<size_t>& symbols) {
  const std::string program = find_nvdisasm();
  const TemporaryDirectory folder;
  const std::filesystem::path file = folder.path() / "code.cubin";
  write_file(file, cubin);
  const ProcessResult result =
      run_process({program, "-c", "-fun", fmt::format("{}", fmt::join(symbols, ",")), file});
  if (result.status != 0)
    throw Error("{} failed: {}", program, result.errors.substr(0, result.errors.find('\n')));
  Sass sass;
  std::string section;
  for (std::string_view line : split(result.output, '\n')) {
    line = trimmed(line, " \t;");
    if (line.starts_with(".section")) section = trimmed(line.substr(8, line.find(',') - 8));
    if (!line.starts_with("/*")) continue;
    uint64_t address = 0;
    const char* end = std::from_chars(line.data() + 2, line.data() + line.size(), address, 16).ptr;
    line.remove_prefix(end - line.data());
    if (line.starts_with("*/")) sass[section][address] = trimmed(line.substr(2), " \t;");
  }
  return sass;
}

}  // namespace gputap::binary::nvidia
