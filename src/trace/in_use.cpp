#include "trace/in_use.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace gputap::trace {
namespace {

// "DIGEST.PID.claim". The digest covers the boot and the start time, since pids are reused. Empty
// unless the process is alive.
std::string process_claim(const std::string& pid) try {
  const std::string status = read_file("/proc/" + pid + "/stat");
  const auto fields = split(std::string_view(status).substr(status.rfind(')') + 2), ' ');
  constexpr size_t start_time = 19;
  if (fields.size() <= start_time || fields[0] == "Z") return "";
  const std::string identity =
      read_file("/proc/sys/kernel/random/boot_id").append(fields[start_time]);
  return fmt::format("{:016x}.{}{}", XXH3_64bits(identity.data(), identity.size()),
                     status.substr(0, status.find(' ')), claim_extension);
} catch (const SystemError&) {
  return "";
}

}  // namespace

void lock_shared(const File& manifest) {
  struct flock lock{.l_type = F_RDLCK};
  fcntl(manifest.descriptor(), F_OFD_SETLK, &lock);
}

File hold(const fs::path& trace) {
  const fs::path path = trace / manifest_name;
  File manifest(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), path);
  lock_shared(manifest);
  return manifest;
}

void hold_across_exec(const fs::path& trace) {
  mknod((trace / process_claim("self")).c_str(), S_IFREG | 0666, 0);
}

bool is_in_use(const fs::path& trace, const File& manifest) {
  struct flock lock{.l_type = F_WRLCK};
  if (fcntl(manifest.descriptor(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK) return true;
  return std::ranges::any_of(files_in(trace), [](const fs::path& file) {
    const std::string pid = file.stem().extension();
    return file.extension() == claim_extension && !pid.empty() &&
           file.filename() == process_claim(pid.substr(1));
  });
}

}  // namespace gputap::trace
