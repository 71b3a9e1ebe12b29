#include "att/output/state_counts.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "att/output/output_file.h"

namespace gputap::att {
namespace {

// Times span few bits, so this takes two or three passes, where std::sort took most of a decode.
void radix_sort(std::vector<uint64_t>& keys, std::vector<uint64_t>& spare) {
  constexpr int max_digit_bits = 12;
  const auto [low, high] = std::ranges::minmax(keys);
  const int width = std::bit_width(high - low);
  const int passes = (width + max_digit_bits - 1) / max_digit_bits;
  spare.resize(keys.size());
  for (int pass = 0; pass < passes; ++pass) {
    const int digit_bits = (width + passes - 1) / passes;
    const auto digit = [&, low = low](uint64_t key) {
      return (key - low) >> (pass * digit_bits) & ((1U << digit_bits) - 1);
    };
    std::vector<size_t> places(size_t{1} << digit_bits);
    for (const uint64_t key : keys) ++places[digit(key)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
    for (const uint64_t key : keys) spare[places[digit(key)]++] = key;
    keys.swap(spare);
  }
}

}  // namespace

void StateCounts::add(const Wave& wave) {
  uint64_t time = wave.begin;
  for (const StateSpan& span : wave.timeline) {
    const uint64_t start = std::exchange(time, time + span.duration);
    if (static_cast<size_t>(span.state) >= edges_.size()) continue;
    std::vector<uint64_t>& edges = edges_[static_cast<size_t>(span.state)];
    edges.push_back(2 * start + 1);
    edges.push_back(2 * time);
  }
}

void StateCounts::write(const std::filesystem::path& folder) {
  std::vector<uint64_t> counts;
  for (size_t state = 0; state < edges_.size(); ++state) {
    std::vector<uint64_t> times = std::move(edges_[state]);
    if (times.empty()) continue;
    radix_sort(times, counts);
    size_t last = 0;
    uint64_t waves = 0;
    uint64_t previous = times[0] / 2;
    for (const uint64_t edge : times) {  // Each time is kept once, with the count after it.
      last += edge / 2 != previous ? 1 : 0;
      times[last] = previous = edge / 2;
      counts[last] = waves += 2 * (edge % 2) - 1;
    }
    const std::string name = fmt::format("wstates{}.json", state);
    OutputFile out(folder / name);
    const auto write_number = [&](int64_t number) { out << number; };
    out << R"({"name":")" << name << R"(","state":)";
    out.list(std::span(counts).first(last + 1), write_number);
    out << R"(,"time":)";
    out.list(std::span(times).first(last + 1), write_number);
    (out << "}").flush();
  }
}

}  // namespace gputap::att
