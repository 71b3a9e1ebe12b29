#pragma once

#include <map>
#include <set>

#include "model/instruction_profile.h"
#include "model/notes.h"

namespace gputap::model {

using StallReasons = std::map<std::string, uint64_t>;

// An instruction profile with what is needed to show it, summed over processes.
struct SampledProfile {
  InstructionProfile code;
  std::map<CodeAddress, StallReasons> stalls;
  std::map<std::string, std::string> sources;  // By path.
  std::set<std::string> remarks;
  // By the symbols of functions that have no lines: how to get them.
  std::map<std::string, std::string> line_advice;

  // The same name gives the same id in every process.
  uint64_t module_id(const std::string& name);
  void add(ProfiledFunction function, Notes& notes);

 private:
  std::map<std::string, uint64_t> modules_;
  std::map<std::pair<uint64_t, std::string>, size_t> positions_;
};

// A source file as it was when recording; empty if it could not be read.
const std::string& source_note(Notes& notes, const std::string& path);

}  // namespace gputap::model
