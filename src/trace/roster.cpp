#include "trace/roster.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "support/file.h"
#include "support/text.h"
#include "trace/samples.h"

namespace gputap::trace {
namespace {

constexpr size_t ranks_named = 8;
constexpr int64_t max_job_size = 1 << 24;

std::string stem_digest(const ProcessFiles& files) {
  return name_digest(files.stem.filename().native());
}

}  // namespace

void RosterWriter::add(std::string_view what) const {
  const std::string name = fmt::format("{}.{}{}", run_, what, claim_extension);
  mknod((trace_ / name).c_str(), S_IFREG | 0666, 0);
}

void RosterWriter::add_command() const { add("command"); }

void RosterWriter::add_process(const ProcessFiles& files) const {
  add("process." + stem_digest(files));
}

void RosterWriter::add_rank(int64_t rank, int64_t job_size) const {
  add(fmt::format("rank.{}.of{}", rank, job_size));
}

void RosterWriter::mark_as_part() const { add("part"); }

Roster::Roster(const Directory& trace) : trace_(trace) {
  const std::string seat_digest =
      trace.manifest() ? name_digest(read_file(trace.path() / manifest_name)) : "";
  for (const fs::path& file : files_in(trace.path())) {
    if (!belongs_to_trace(file)) continue;
    const std::string extension = file.extension();
    const std::string stem = file.stem();
    if (extension == contents_extension || extension == samples_extension)
      stems_with_data_.insert(stem);
    const std::vector<std::string_view> words = split(stem, '.');
    if (extension != claim_extension || words.size() < 2) continue;
    if (words[1] == "command") {
      ++commands_;
    } else if (words[1] == "part") {
      is_part_ = true;
    } else if (words[1] == "process" && words.size() == 3) {
      runs_.emplace(words[2], words[0]);
    } else if (words[1] == "rank" && words.size() == 4 && words[3].starts_with("of")) {
      ranks_.insert(parse_number<int64_t>(words[2]).value_or(-1));
      job_size_ = std::max(job_size_, parse_number<int64_t>(words[3].substr(2)).value_or(0));
    } else if (parse_number<int64_t>(words[1])) {
      seats_ += words[0] == seat_digest ? 1 : -1;
    }
  }
}

bool Roster::is_of_another_run(const ProcessFiles& files) const {
  const auto run = runs_.find(stem_digest(files));
  return run != runs_.end() && trace_.only_run() && run->second != trace_.only_run()->id;
}

int64_t Roster::unfinished_commands() const {
  if (trace_.only_run()) return 0;
  return std::max<int64_t>(std::max(commands_, seats_) - std::ssize(trace_.wait_statuses()), 0);
}

std::vector<int64_t> Roster::absent_ranks() const {
  std::vector<int64_t> absent;
  if (is_part_ || trace_.only_run()) return absent;
  const Scope scope = trace_.manifest() ? trace_.manifest()->scope : Scope();
  const int64_t end = std::min(job_size_, max_job_size);
  for (int64_t rank = 0; rank < end && absent.size() <= ranks_named; ++rank) {
    if (scope.has_rank(rank) && !ranks_.contains(rank)) absent.push_back(rank);
  }
  return absent;
}

std::vector<std::string> Roster::absences() const {
  std::vector<std::string> lines;
  if (const int64_t count = unfinished_commands()) {
    lines.push_back(
        fmt::format("the trace lacks the end of {}: still running, killed along with gputap, or "
                    "files are missing",
                    count_text(count, "command")));
  }
  if (std::vector<int64_t> ranks = absent_ranks(); !ranks.empty()) {
    const bool has_more = ranks.size() > ranks_named;
    if (has_more) ranks.pop_back();
    lines.push_back(fmt::format("the job has {} ranks, and the trace has nothing of {} {}{}",
                                job_size_, ranks.size() == 1 ? "rank" : "ranks",
                                fmt::join(ranks, ", "), has_more ? " and more" : ""));
  }
  std::set<std::string> missing;
  for (const auto& [digest, run] : runs_) {
    if (!trace_.only_run() || run == trace_.only_run()->id) missing.insert(digest);
  }
  if (!trace_.only_run()) {
    for (const std::string& stem : stems_with_data_) missing.insert(name_digest(stem));
  }
  for (const ProcessFiles& files : trace_.processes()) missing.erase(stem_digest(files));
  if (!missing.empty()) {
    lines.push_back(fmt::format("the trace lacks the {} file of {} that took part", calls_extension,
                                count_text(missing.size(), "process", "processes")));
  }
  return lines;
}

}  // namespace gputap::trace
