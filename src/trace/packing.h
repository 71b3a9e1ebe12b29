// Packs a run of one thread's records. Records of one shape (type and length) are stored column by
// column as differences, so that what repeats or counts up costs next to nothing.
#pragma once

#include <string>
#include <vector>

#include "trace/record.h"

namespace gputap::trace {

inline constexpr size_t max_chunk_words = 65536;

struct RunSummary {
  uint32_t words = 0;
  uint32_t calls = 0;
  uint64_t first_ticks = 0;
  uint64_t last_ticks = 0;
  // The range of commands that the run's late records belong to; zero if it has none.
  uint64_t first_command = 0;
  uint64_t last_command = 0;
};

// The facts from which the recorder works out notes and answers, and fragments that may carry them.
constexpr bool concerns_recorder(uint32_t type) {
  const wire::FactUse use = wire::use_of(type);
  return use == wire::FactUse::catalog || use == wire::FactUse::recorder || type == wire::fragment;
}

class Packer {
 public:
  // Appends the whole records at the start of `stream`, at most max_chunk_words, to `out`.
  RunSummary pack(Words stream, std::string& out);

  // Whether the last run held any that concern the recorder.
  bool saw_facts() const { return saw_facts_; }
  // How many operators began in the last run.
  uint64_t operators() const { return operators_; }

 private:
  struct Group {
    Word shape;
    std::vector<uint32_t> starts;
  };

  uint32_t group_for(Word shape);
  void summarize(const Group& group, const Word* stream, RunSummary& summary);

  WordMap<uint32_t> indices_;
  std::vector<Group>
      groups_;  // Kept between runs for their memory; `indices_` counts those in use.
  std::vector<char> order_;
  std::vector<char> times_;
  std::vector<char> columns_;
  bool saw_facts_ = false;
  uint64_t operators_ = 0;
};

// Restores the records. Throws Error unless they come to exactly `words` words.
void unpack(std::string_view packed, size_t words, std::vector<Word>& out);

}  // namespace gputap::trace
