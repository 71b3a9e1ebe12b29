#pragma once

#include "analysis/hazards/context.h"

namespace gputap::analysis {

// Work that was not waited for, and so may change memory while a launch is being watched.
class Interference {
 public:
  explicit Interference(const Clocks& clocks) : clocks_(clocks) {}

  // For the latest command.
  void add(const model::DeviceWork& work, model::Word memory, Bytes bytes);
  // What such work may have written during the latest command's call.
  std::vector<Bytes> during(const model::Call& call, model::Word memory);

 private:
  struct Writer {
    Stamp stamp;
    Bytes bytes;
    int64_t end;
  };

  void drop_finished(std::vector<Writer>& writers, int64_t now) const;

  const Clocks& clocks_;
  std::unordered_map<model::Word, std::vector<Writer>> writers_;
};

// Takes these bytes out of the runs.
void subtract(std::vector<wire::ByteRun>& runs, const Bytes& bytes);

}  // namespace gputap::analysis
