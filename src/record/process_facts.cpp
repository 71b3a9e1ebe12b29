#include "record/process_facts.h"

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"
#include "wire/pool.h"

namespace gputap::record {
namespace {

// The most specific first: torchrun and mpirun both run inside Slurm jobs.
constexpr std::array<std::string_view, 5> rank_variables{
    "RANK=", "OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "PMIX_RANK=", "SLURM_PROCID="};

std::optional<int64_t> number_after(const std::vector<std::string_view>& lines,
                                    std::string_view prefix) {
  for (const std::string_view line : lines) {
    if (line.starts_with(prefix)) return parse_number<int64_t>(line.substr(prefix.size()));
  }
  return std::nullopt;
}

}  // namespace

trace::ProcessInfo describe_process(const trace::ProcessFiles& files) {
  trace::ProcessInfo info{files.host, files.pid};
  info.monotonic_to_real_ns = wire::clock_ns(CLOCK_REALTIME) - wire::clock_ns();
  const std::filesystem::path proc = fmt::format("/proc/{}", files.pid);
  try {
    const std::string command = read_file(proc / "cmdline");
    for (const std::string_view word : split(command, '\0')) info.command.emplace_back(word);
    info.parent = number_after(split(read_file(proc / "status"), '\n'), "PPid:\t").value_or(0);
    const std::string environment = read_file(proc / "environ");
    for (const std::string_view name : rank_variables) {
      if (!info.rank) info.rank = number_after(split(environment, '\0'), name);
    }
    info.directory = std::filesystem::read_symlink(proc / "cwd");
  } catch (const std::exception&) {
    return info;
  }
  return info;
}

}  // namespace gputap::record
