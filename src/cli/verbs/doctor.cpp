#include <memory>

#include "cli/print.h"
#include "cli/shared_options.h"
#include "doctor/features.h"

namespace gputap::cli {

Verb doctor_verb() {
  const auto json = std::make_shared<bool>();
  return {"doctor",
          "What works on this machine, and how to get the rest",
          "gputap doctor",
          {json_option(*json)},
          [json] {
            const std::vector<present::Feature> features = doctor::try_features();
            const present::Section table = present::feature_table(features);
            *json ? print_json(table.json()) : print(table.text(true));
            return 0;
          }};
}

}  // namespace gputap::cli
