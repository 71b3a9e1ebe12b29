#include "trace/process_text.h"

#include <cstring>

#include "support/error.h"
#include "support/text.h"

namespace gputap::trace {

std::string process_name(const ProcessInfo& info) {
  std::string name = fmt::format("process {}", info.pid);
  if (info.rank) name = fmt::format("rank {}, {}", *info.rank, name);
  if (info.command.empty()) return name;
  return fmt::format("{} ({})", name,
                     printable(std::filesystem::path(info.command[0]).filename().native()));
}

std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::vector<std::string> problems(const ProcessInfo& info, const Integrity& integrity) {
  std::vector<std::string> lines;
  const auto add = [&](const std::string& text) { lines.push_back(process_name(info) + text); };
  if (integrity.running) add(" is still running");
  if (integrity.died() && integrity.signal != 0) {
    add(" was killed by " + signal_name(integrity.signal));
  } else if (integrity.died()) {
    add(" died without exiting");
  }
  if (integrity.unrecorded) {
    add(" could not be recorded");
  } else if (integrity.lost_calls != 0) {
    add(fmt::format(" lost its last {}: the disk was full or the recorder was gone",
                    count_text(integrity.lost_calls, "call")));
  }
  if (integrity.damaged_chunks != 0) {
    std::string text = fmt::format(" has a damaged trace: {} unreadable or missing",
                                   count_text(integrity.damaged_chunks, "chunk"));
    if (integrity.damaged_bytes != 0) text += " (" + size_text(integrity.damaged_bytes) + ")";
    if (integrity.damaged_calls != 0) {
      text += ", with at least " + count_text(integrity.damaged_calls, "call");
    }
    add(text);
  }
  if (integrity.cut)
    add(" has a trace that is cut short, or still being written; later calls are missing");
  return lines;
}

}  // namespace gputap::trace
