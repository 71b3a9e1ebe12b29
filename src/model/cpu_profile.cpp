#include "model/cpu_profile.h"

#include "binary/disassembly/disassembly.h"
#include "model/adapters/adapter.h"
#include "support/error.h"

namespace gputap::model {
namespace {

const char* line_advice(const std::string& module, const std::string& function) {
  for (const Adapter& adapter : adapters()) {
    const char* advice =
        adapter.line_advice != nullptr ? adapter.line_advice(module, function) : nullptr;
    if (advice != nullptr) return advice;
  }
  return "build it with -g";
}

}  // namespace

void CpuProfile::add(CpuSamples& samples, const std::vector<std::string>& patterns) {
  profile_.remarks.insert(samples.notices().begin(), samples.notices().end());
  std::map<std::pair<uint64_t, std::string>, std::map<uint64_t, ProfiledInstruction>> functions;
  const std::vector<uint64_t> hits = samples.count_hits();
  for (uint32_t frame = 0; frame < hits.size(); ++frame) {
    if (hits[frame] == 0) continue;
    const CpuSamples::Code& code = samples.code_at(frame);
    const std::string& name = code.source.back().function;
    if (!any_kernel_matches(patterns, name)) continue;
    const CpuSamples::Module& module = samples.module_of(frame);
    const CodeAddress place{profile_.module_id(module.path + module.build_id),
                            module.python ? code.source.back().line : samples.frame(frame).address};
    ProfiledInstruction& instruction = functions[{place.module, name}][place.address];
    const bool is_new = instruction.cost.hits == 0;
    instruction.cost += {hits[frame], hits[frame]};
    if (!is_new) continue;
    instruction.place = place;
    instruction.is_whole_line = module.python.has_value();
    for (const binary::SourceFrame& source : code.source) {
      if (!source.file.empty()) instruction.source.push_back({source.file, source.line});
    }
    if (instruction.source.empty() && !module.is_runtime() && !name.starts_with('['))
      profile_.line_advice[name] = line_advice(module.path, name);
    if (!code.bytes.empty()) bytes_[place] = code.bytes;
  }
  Notes notes = samples.notes();
  for (auto& [key, instructions] : functions) {
    ProfiledFunction function{{key.first, instructions.begin()->first}, key.second};
    for (auto& [address, instruction] : instructions)
      function.instructions.push_back(std::move(instruction));
    if (!cost_by_line(function).empty()) profile_.line_advice.erase(function.symbol);
    profile_.add(std::move(function), notes);
  }
}

void CpuProfile::finish() try {
  std::vector<ProfiledInstruction*> instructions;
  std::vector<std::string_view> pieces;
  for (ProfiledFunction& function : profile_.code.functions) {
    for (ProfiledInstruction& instruction : function.instructions) {
      const auto bytes = bytes_.find(instruction.place);
      if (bytes == bytes_.end()) continue;
      instructions.push_back(&instruction);
      pieces.push_back(bytes->second);
    }
  }
  if (pieces.empty()) return;
  std::vector<std::string> texts = binary::disassemble_x86(pieces);
  for (size_t i = 0; i < texts.size(); ++i) instructions[i]->text = std::move(texts[i]);
} catch (const Error& error) {
  profile_.remarks.insert(fmt::format("instructions are not shown: {}", error.what()));
}

}  // namespace gputap::model
