// A few numbers from each input of a launch, to tell which of several launches is most like it.
#pragma once

#include "analysis/values/buffer_diff.h"
#include "model/launch_reader.h"

namespace gputap::analysis {

struct InputDistance {
  double sum = 0;  // Of relative differences, each from 0 to 1.
  bool is_within_tolerance = true;
};

class InputSketch {
 public:
  InputSketch() = default;
  // With a reader, it also looks at all of the contents that were captured.
  InputSketch(const model::Launch& launch, model::LaunchReader* reader);

  // Sketches add up, in any order, to one for many launches.
  void add(const InputSketch& other);

  // `partner_of` gives each parameter's place in the other, if it has one.
  using Partners = std::function<std::optional<size_t>(size_t)>;
  InputDistance distance(const InputSketch& other, const Partners& partner_of,
                         const Tolerance& tolerance) const;

 private:
  static constexpr size_t first_numbers = 8;
  // The first numbers, and then the min, the max, the weighted mean and the count.
  using Numbers = std::array<double, first_numbers + 4>;

  static void add_first(const model::Element& element, std::string_view bytes, Numbers& numbers);

  std::vector<Numbers> parameters_;
};

bool holds_memory(const model::Launch& launch, size_t parameter);

}  // namespace gputap::analysis
