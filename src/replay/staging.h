#pragma once

#include "replay/backend.h"

namespace gputap::replay {

// A launch's memory, made again on a device. Allocations land at new addresses, so every address of
// one, among the arguments or inside a buffer, is changed to match.
class Staging {
 public:
  // Throws Error if the launch can reach memory that was not captured.
  Staging(Backend& backend, model::LaunchReader& reader, const model::Launch& launch);
  Staging(const Staging&) = delete;
  ~Staging() { backend_.release_all(); }

  // Puts all memory as it was before the launch, and runs the program once. `launch` is the
  // recorded one, or a copy of it with another shape.
  int64_t run(Program& program, const model::Launch& launch);

  struct Output {
    const model::Buffer& buffer;
    trace::Contents expected;
    std::string actual;
  };
  // Each buffer whose recorded result is known, after a run.
  void for_each_output(Program& program, const std::function<void(Output&)>& visit);

 private:
  struct Block {
    Word size;
    Word new_start = 0;
  };
  struct Staged {
    const model::Buffer& buffer;
    Word place;
    std::string before;
    std::string after;  // Empty if it is large, or the launch did not change it.
  };

  void allocate_blocks();
  std::optional<Word> relocated(Word address) const;
  void relocate_within(std::string& bytes, const std::string& name, bool refuses_strays) const;
  void relocate_arguments();
  Word place_of(const Staged& staged, Program& program) const;

  Backend& backend_;
  model::LaunchReader& reader_;
  const model::Objects& objects_;
  const model::Launch& launch_;
  std::map<Word, Block> blocks_;  // By their recorded addresses.
  std::vector<Staged> staged_;
  std::vector<model::HeldArgument> arguments_;
};

}  // namespace gputap::replay
