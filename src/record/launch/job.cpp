#include "record/launch/job.h"

#include <sys/socket.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"
#include "trace/directory.h"

namespace gputap::record {
namespace {

struct Launcher {
  std::string_view rank;
  std::string_view size;
  std::string_view job;  // Variables that tell its jobs apart, where they are set.
  std::string_view local_size{};
};

// The innermost first: torchrun and mpirun both run inside Slurm jobs.
constexpr std::array<Launcher, 5> launchers{{
    {"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID MASTER_ADDR MASTER_PORT", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "PMIX_NAMESPACE OMPI_MCA_ess_base_jobid "
     "OMPI_MCA_orte_precondition_transports",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "PMI_JOBID PMI_KVSNAME PALS_APID FLUX_JOB_ID", "MPI_LOCALNRANKS"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID SLURM_RESTART_COUNT"},
}};

constexpr std::string_view scheduler_ids = "SLURM_JOB_ID PBS_JOBID LSB_JOBID";

std::optional<std::string_view> value_in(const Environment& environment, std::string_view name) {
  for (const std::string_view entry : environment) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
      return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::optional<int64_t> rank_from(const Environment& environment, const Launcher& launcher) {
  const auto rank = parse_number<int64_t>(value_in(environment, launcher.rank).value_or(""));
  return rank >= 0 ? rank : std::nullopt;  // Some scripts set -1 for "no rank".
}

// The values of the variables in a list, one a line. Empty if none is set.
std::string values_in(const Environment& environment, std::string_view names) {
  std::string values;
  for (const std::string_view name : split(names, ' ')) {
    if (const auto value = value_in(environment, name))
      values += fmt::format("{}={}\n", name, *value);
  }
  return values;
}

std::optional<int64_t> size_from(const Environment& environment, const Launcher& launcher) {
  return parse_number<int64_t>(value_in(environment, launcher.size).value_or(""));
}

// A rank alone shows no launcher: programs use RANK for other things, and sbatch sets SLURM_PROCID.
// Jobs export MASTER_ADDR and the like widely, so RANK counts only with its size.
const Launcher* launcher_in(const Environment& environment) {
  const auto* const found = std::ranges::find_if(launchers, [&](const Launcher& launcher) {
    const std::optional<int64_t> rank = rank_from(environment, launcher);
    if (const auto size = size_from(environment, launcher)) return rank && rank < size;
    return rank && launcher.rank != "RANK" && !values_in(environment, launcher.job).empty();
  });
  return found != launchers.end() ? found : nullptr;
}

// MPICH's launcher has no variable for its job, but tells the proxy on each host the same port.
std::string hydra_control_port(const Environment& environment) try {
  const int socket = parse_number<int>(value_in(environment, "PMI_FD").value_or("")).value_or(-1);
  ucred proxy{};
  socklen_t size = sizeof proxy;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0) return "";
  const std::string command = read_file(fmt::format("/proc/{}/cmdline", proxy.pid));
  const std::vector<std::string_view> words = split(command, '\0');
  const auto flag = std::ranges::find(words, "--control-port");
  return words.end() - flag > 1 ? std::string(flag[1]) : "";
} catch (const SystemError&) {
  return "";
}

// The name between two percent signs at the start of `text`, or empty.
std::string_view placeholder_at(std::string_view text) {
  const size_t end = text.find('%', 1);
  if (!text.starts_with('%') || end == std::string_view::npos) return "";
  const std::string_view name = text.substr(1, end - 1);
  const bool is_word = std::ranges::all_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  return is_word || (name.starts_with("env{") && name.ends_with('}')) ? name : "";
}

std::string value_of(std::string_view name, std::string_view pattern) {
  if (name == "rank") return std::to_string(rank_in(own_environment()).value_or(0));
  if (name == "pid") return std::to_string(getpid());
  if (name == "host") return trace::host_name();
  if (!name.starts_with("env{")) {
    throw Error("cannot expand %{}% in {}; use %rank%, %pid%, %host% or %env{{NAME}}%", name,
                pattern);
  }
  const std::string_view variable = name.substr(4, name.size() - 5);
  const auto value = value_in(own_environment(), variable);
  if (!value)
    throw Error("cannot expand {}: {} is not set; set it or change -o", pattern, variable);
  return std::string(*value);
}

}  // namespace

Environment own_environment() {
  Environment entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

std::optional<int64_t> rank_in(const Environment& environment) {
  if (const Launcher* launcher = launcher_in(environment)) return rank_from(environment, *launcher);
  for (const Launcher& launcher : launchers) {
    if (const auto rank = rank_from(environment, launcher)) return rank;
  }
  return std::nullopt;
}

bool has_scheduler() { return !values_in(own_environment(), scheduler_ids).empty(); }

std::string own_job() {
  const Environment environment = own_environment();
  const Launcher* launcher = launcher_in(environment);
  if (launcher == nullptr) return "";
  std::string facts = values_in(environment, launcher->job);
  if (launcher->rank == "PMI_RANK") facts += hydra_control_port(environment);
  // A script may have copied the rank from an outer launcher, which then tells the jobs apart.
  if (facts.empty()) {
    for (const Launcher& outer : launchers) facts += values_in(environment, outer.job);
  }
  facts += values_in(environment, fmt::format("{} {}", scheduler_ids, launcher->size));
  // A digest, since one of Open MPI's is a key.
  return fmt::format("{:016x}", XXH3_64bits(facts.data(), facts.size()));
}

bool has_peers() {
  const Environment environment = own_environment();
  const Launcher* launcher = launcher_in(environment);
  return launcher != nullptr && size_from(environment, *launcher) > 1;
}

int64_t ranks_to_expect(const Environment& environment) {
  const Launcher* launcher = launcher_in(environment);
  if (launcher == nullptr) return 0;
  const int64_t size = size_from(environment, *launcher).value_or(0);
  const bool is_local = value_in(environment, launcher->local_size) == std::to_string(size);
  return is_local && launcher_in(own_environment()) != launcher ? 0 : size;
}

bool varies_within_job(std::string_view pattern) {
  for (size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view name = placeholder_at(pattern.substr(at));
    if (name.empty()) continue;
    const auto is_named = [&](std::string_view id) { return name == fmt::format("env{{{}}}", id); };
    if (std::ranges::none_of(split(scheduler_ids, ' '), is_named)) return true;
    at += name.size() + 1;
  }
  return false;
}

std::string expand_path(std::string_view pattern) {
  std::string path;
  for (size_t at = 0; at < pattern.size();) {
    const std::string_view name = placeholder_at(pattern.substr(at));
    path += name.empty() ? std::string(1, pattern[at]) : value_of(name, pattern);
    at += name.empty() ? 1 : name.size() + 2;
  }
  return path;
}

bool has_placeholders(std::string_view pattern) {
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (!placeholder_at(pattern.substr(at)).empty()) return true;
  }
  return false;
}

}  // namespace gputap::record
