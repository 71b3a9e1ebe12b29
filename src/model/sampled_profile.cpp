#include "model/sampled_profile.h"

#include "binary/source_file.h"
#include "model/call.h"

namespace gputap::model {

uint64_t SampledProfile::module_id(const std::string& name) {
  return modules_.try_emplace(name, modules_.size() + 1).first->second;
}

void SampledProfile::add(ProfiledFunction function, Notes& notes) {
  for (const ProfiledInstruction& instruction : function.instructions) {
    for (const SourceLine& frame : instruction.source) {
      if (!sources.contains(frame.file)) sources[frame.file] = source_note(notes, frame.file);
    }
  }
  const auto [position, is_new] =
      positions_.try_emplace({function.place.module, function.symbol}, code.functions.size());
  if (is_new) return code.functions.push_back(std::move(function));
  ProfiledFunction& known = code.functions[position->second];
  function.place = known.place;
  InstructionProfile sum{{std::move(known)}};
  merge(sum, {{std::move(function)}});
  known = std::move(sum.functions[0]);
}

const std::string& source_note(Notes& notes, const std::string& path) {
  return notes.get("source " + path, [&] { return binary::read_source(path).value_or(""); });
}

}  // namespace gputap::model
