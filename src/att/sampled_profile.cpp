#include "att/sampled_profile.h"

#include "att/conversion.h"
#include "binary/demangle.h"
#include "model/call.h"
#include "support/file.h"

namespace gputap::att {

model::SampledProfile read_thread_traces(const std::filesystem::path& folder,
                                         const std::vector<std::string>& patterns,
                                         const LoadBases& load_bases) {
  const TemporaryDirectory unused;
  ConversionResult result =
      convert(find_inputs(folder), {unused.path(), false, false, true, load_bases});
  model::SampledProfile profile;
  model::Notes::Stored stored;
  model::Notes notes(stored);
  for (size_t process = 0; process < result.processes.size(); ++process) {
    for (model::ProfiledFunction& function : result.processes[process].profile.functions) {
      const std::string name = binary::demangled_name(function.symbol);
      if (!model::any_kernel_matches(patterns, name)) continue;
      function.place.module += process << 32;
      for (model::ProfiledInstruction& instruction : function.instructions) {
        instruction.place.module = function.place.module;
        profile.stalls[instruction.place]["stalled"] = instruction.cost.stall;
      }
      if (model::cost_by_line(function).empty()) profile.line_advice[function.symbol] = line_advice;
      profile.add(std::move(function), notes);
    }
  }
  return profile;
}

}  // namespace gputap::att
