#include "analysis/values/input_sketch.h"

#include <algorithm>
#include <cmath>

namespace gputap::analysis {
namespace {

// NaNs and infinities are like each other, and unlike any usual number.
double finite_stand_in(double value) {
  return std::isfinite(value) ? std::clamp(value, -0x1p200, 0x1p200) : 0x1p200;
}

// Bytes of unknown type are either the same or far apart.
double number_for_hash(uint64_t hash) { return static_cast<int32_t>(hash); }

// Stops once `visit` returns false.
template <typename Visit>
void for_each_number(const model::Element& element, std::string_view bytes, Visit visit) {
  for (size_t start = 0; start + element.stride <= bytes.size(); start += element.stride) {
    for (const wire::ScalarRun& run : element.numbers) {
      for (size_t i = 0; i < run.count; ++i) {
        if (!visit(wire::read_scalar(run.scalar,
                                     &bytes[start + run.offset + i * size_of(run.scalar)])))
          return;
      }
    }
  }
}

// Of the magnitudes, with a weight for each place, so that it also tells where the large ones lie.
double weighted_mean(const model::Element& element, trace::Contents contents) {
  const size_t batch = std::max<size_t>(wire::piece_bytes / element.stride, 1) * element.stride;
  double sum = 0, weights = 0;
  uint32_t weight = 1;
  for (uint64_t start = 0; start < contents.size(); start += batch) {
    for_each_number(element, contents.read(start, batch), [&](double value) {
      weight = weight * 1664525 + 1013904223;
      sum += std::isfinite(value) ? std::fabs(value) * 0x1p-64 * weight : 0;
      weights += 0x1p-64 * weight;
      return true;
    });
  }
  return weights > 0 ? finite_stand_in(sum / weights) : 0;
}

}  // namespace

bool holds_memory(const model::Launch& launch, size_t parameter) {
  return std::ranges::any_of(launch.data.buffers, [parameter](const model::Buffer& buffer) {
    return buffer.region.is_argument() && buffer.region.parameter == parameter;
  });
}

void InputSketch::add_first(const model::Element& element, std::string_view bytes,
                            Numbers& numbers) {
  size_t count = 0;
  for_each_number(element, bytes, [&](double value) {
    numbers[count] += finite_stand_in(value);
    return ++count < first_numbers;
  });
}

InputSketch::InputSketch(const model::Launch& launch, model::LaunchReader* reader)
    : parameters_(launch.arguments.size()) {
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (holds_memory(launch, i)) continue;
    const std::string& bytes = launch.arguments[i].bytes;
    const binary::Type& type = launch.kernel->parameters()[i].type;
    if (const model::Element element(&type); element.is_known()) {
      add_first(element, bytes, parameters_[i]);
    } else if (type.kind != binary::Type::Kind::pointer) {
      parameters_[i][0] = number_for_hash(std::hash<std::string>()(bytes));
    }
  }
  for (const model::Buffer& buffer : launch.data.buffers) {
    if (!buffer.region.is_argument() || buffer.region.parameter >= parameters_.size()) continue;
    Numbers& numbers = parameters_[buffer.region.parameter];
    // What lies at an address has no known end.
    if (buffer.region.kind != wire::Region::Kind::address)
      numbers.back() += static_cast<double>(buffer.count());
    if (!buffer.was_set) continue;
    if (!buffer.pointer->element.is_known()) {
      numbers[0] += number_for_hash(buffer.before.digest.low);
      continue;
    }
    add_first(buffer.pointer->element, buffer.before.head, numbers);
    if (reader != nullptr && buffer.before.is_stored != 0)
      numbers[first_numbers + 2] +=
          weighted_mean(buffer.pointer->element, reader->contents(buffer.before));
    if (!buffer.is_summarized()) continue;
    numbers[first_numbers] += finite_stand_in(buffer.before.summary.min);
    numbers[first_numbers + 1] += finite_stand_in(buffer.before.summary.max);
  }
}

void InputSketch::add(const InputSketch& other) {
  parameters_.resize(std::max(parameters_.size(), other.parameters_.size()));
  for (size_t i = 0; i < other.parameters_.size(); ++i)
    std::ranges::transform(parameters_[i], other.parameters_[i], parameters_[i].begin(),
                           std::plus());
}

InputDistance InputSketch::distance(const InputSketch& other, const Partners& partner_of,
                                    const Tolerance& tolerance) const {
  InputDistance result;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const size_t partner = partner_of(i).value_or(SIZE_MAX);
    if (partner >= other.parameters_.size()) continue;
    for (size_t n = 0; n < parameters_[i].size(); ++n) {
      const double x = parameters_[i][n], y = other.parameters_[partner][n];
      if (x == y) continue;
      const double error = std::fabs(x - y);
      result.sum += error / (std::fabs(x) + std::fabs(y));
      if (error > tolerance.absolute + tolerance.relative * std::fabs(y))
        result.is_within_tolerance = false;
    }
  }
  return result;
}

}  // namespace gputap::analysis
