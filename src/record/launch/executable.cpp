#include "record/launch/executable.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace gputap::record {

namespace fs = std::filesystem;

fs::path find_executable(const std::string& name) {
  std::vector<fs::path> candidates{name};
  if (name.find('/') == std::string::npos) {
    const char* variable = std::getenv("PATH");
    const std::string list = std::string(variable != nullptr ? variable : "/bin:/usr/bin") + ':';
    candidates.clear();
    for (const std::string_view directory : split(list, ':')) {
      candidates.push_back(fs::path(directory.empty() ? "." : directory) / name);
    }
  }
  int cause = ENOENT;
  for (const fs::path& candidate : candidates) {
    struct stat status{};
    if (name.empty() || stat(candidate.c_str(), &status) != 0) continue;
    if (S_ISREG(status.st_mode) && access(candidate.c_str(), X_OK) == 0) return candidate;
    cause = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
  }
  throw SystemError("run", name, cause);
}

std::string why_untraceable(const fs::path& executable) {
  struct stat status{};
  const File file(open(executable.c_str(), O_RDONLY | O_CLOEXEC), executable);
  if (!file || fstat(file.descriptor(), &status) != 0) return "";
  if (((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
      ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid())) {
    return "is set-user-ID or set-group-ID, which forbids preloading; trace a copy without those "
           "bits";
  }
  Elf64_Ehdr header{};
  file.read_at(0, &header, sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "";
  if (header.e_machine != EM_X86_64) return "is not an x86-64 program; build it for x86-64";
  for (size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    file.read_at(header.e_phoff + i * sizeof segment, &segment, sizeof segment);
    if (segment.p_type == PT_INTERP) return "";
  }
  return "is statically linked, so gputap cannot be loaded into it; link it dynamically";
}

}  // namespace gputap::record
