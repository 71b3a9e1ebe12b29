#pragma once

#include "analysis/hazards/context.h"

namespace gputap::analysis {

// Follows which bytes nothing has written. It finds the launches that stored something made of
// them, and the transfers that hand the host an output with a part missing.
class UnsetMemory {
 public:
  explicit UnsetMemory(HazardContext& context) : context_(context) {}

  void add_launch(const Actor& launch, std::span<const Array> arrays);
  void add_transfer(const model::Call& call, const Actor& actor, const Transfer& transfer);
  // Something that was not watched may have written anywhere in what holds this place.
  void add_unseen(const Location& place);
  // Something has written where the trace does not say, as a graph's copies and fills do.
  void add_unplaced() { has_unplaced_writes_ = true; }
  void forget(model::Word key) { states_.erase(key); }
  // Once the process has been played.
  void finish();

 private:
  struct State {
    uint64_t id = 0;
    model::InitializedRanges ranges{};
    std::optional<Holding> copied_from{};  // The origin of unset bytes that a copy brought.
    // The last launch that was given it to write, while it was known to hold poison.
    Actor user{};
    std::shared_ptr<const model::Pointer> argument{};
    uint64_t pointer = 0;
    bool has_count = false;  // That launch also wrote a single integer.
  };

  State& state_of(const Location& place);
  model::InitializedRanges ranges_of(const Array& array);
  bool may_be_unset(const Array& array);
  const Array* source_of(const Array& output, std::span<const Array> arrays);
  void judge(const Actor& launch, const Array& output, std::span<const Array> arrays);
  void judge_unwritten_inputs(std::span<const Array> arrays, const Actor& launch);
  std::string allocated_text(const Holding& holding) const;
  void note_written(const Location& place);
  void judge_download(const Actor& actor, const Location& place, uint64_t size);

  HazardContext& context_;
  std::unordered_map<model::Word, State> states_;  // By Holding::key.
  // Arguments that might have been outputs, but that nothing has written so far. By key and id.
  std::map<std::pair<model::Word, uint64_t>, std::string> never_written_;
  bool has_found_ = false;
  bool has_unplaced_writes_ = false;
};

}  // namespace gputap::analysis
