// What the launchers of parallel jobs tell their processes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gputap::record {

// Entries of the form NAME=VALUE.
using Environment = std::vector<std::string_view>;
Environment own_environment();

std::optional<int64_t> rank_in(const Environment& environment);

// The same for all ranks of this process's job, on any host. Empty unless a launcher started it.
std::string own_job();

// Whether it runs in a batch job, whose id no other job has.
bool has_scheduler();

// Whether its launcher started other ranks too, as far as it tells.
bool has_peers();

// The size of the job that a process with these variables is a rank of. Zero if there is none, or
// if all its ranks run under this process, which then misses none that calls a GPU API.
int64_t ranks_to_expect(const Environment& environment);

// With %rank%, %pid%, %host% and %env{NAME}% filled in for this process. Throws Error.
std::string expand_path(std::string_view pattern);
bool has_placeholders(std::string_view pattern);
// Whether the ranks of one job may expand it differently.
bool varies_within_job(std::string_view pattern);

}  // namespace gputap::record
