#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "analysis/filter.h"
#include "analysis/time/device_use.h"
#include "analysis/time/distribution.h"
#include "analysis/time/idle_splitter.h"
#include "model/device_clock.h"
#include "support/error.h"
#include "support/text.h"

// NOLINTBEGIN(bugprone-random-generator-seed): fixed seeds make failures repeatable.
namespace gputap::analysis {
namespace {

using model::DeviceWork;

DeviceWork placed(model::DeviceClock& clock, const wire::DeviceSpan& span, int64_t call_start,
                  int64_t call_end) {
  DeviceWork work;
  clock.place(span, {.start = call_start, .end = call_end}, -1000, work);
  return work;
}

TEST(DeviceClock, FollowsEachDevicesOffsetAndDrift) {
  std::mt19937_64 random(1);
  constexpr std::array<uint64_t, 3> offsets{1, uint64_t{1} << 40, uint64_t{1} << 61};
  constexpr std::array<double, 3> drifts{0, 1e-4, -1e-4};
  model::DeviceClock clock;
  int64_t now = 0;
  for (int i = 0; i < 5000; ++i) {
    const size_t device = random() % 3;
    const auto on_device = [&](int64_t ns) {
      return offsets[device] + ns + std::llround(static_cast<double>(ns) * drifts[device]);
    };
    const int64_t call_start = now += 10'000 + random() % 1'000'000;
    const int64_t length = 500 + random() % 3000;
    const int64_t queued = call_start + random() % length;
    const int64_t start = queued + random() % 50'000;
    const wire::DeviceSpan span{.device = device,
                                .queued = on_device(queued),
                                .start = on_device(start),
                                .end = on_device(start) + 777};
    const DeviceWork work = placed(clock, span, call_start, call_start + length);
    ASSERT_EQ(work.duration(), 777);
    ASSERT_GE(work.start, call_start);
    ASSERT_LE(std::abs(work.start - start), length + 10) << i;
  }
}

TEST(DeviceClock, TakesMissingAndBackwardStampsAsNoTime) {
  model::DeviceClock clock;
  for (const wire::DeviceSpan& span :
       {wire::DeviceSpan{}, {.queued = 5, .end = 9}, {.queued = 5, .start = 9, .end = 8}}) {
    const DeviceWork work = placed(clock, span, 100, 200);
    EXPECT_TRUE(work.ended && !work.timed && work.duration() == 0);
  }
  EXPECT_EQ(placed(clock, {.start = 1500, .end = 1600}, 100, 200).start, 500);
  EXPECT_EQ(placed(clock, {.queued = 90, .start = 80, .end = 85}, 100, 200).start, 100);
}

TEST(DeviceUse, CountsOverlappingWorkOnce) {
  std::mt19937_64 random(2);
  DeviceUse use;
  IdleSplitter splitter;
  std::string busy(12'000, ' ');
  for (int64_t now = 0; now < 10'000; now += random() % 60) {
    const int64_t start = now + random() % 200;
    const int64_t length = 1 + random() % 40;
    use.add({.start = now}, {.start = start, .end = start + length});
    busy.replace(start, length, length, '#');
    use.settle(now, splitter);
  }
  use.settle(INT64_MAX, splitter);
  EXPECT_EQ(use.time().busy_ns, std::ranges::count(busy, '#'));
  EXPECT_EQ(use.time().busy_ns + use.time().idle_ns(), busy.rfind('#') + 1 - busy.find('#'));
}

TEST(Distribution, KeepsQuantilesWithinItsPromise) {
  std::mt19937_64 random(3);
  EXPECT_EQ(Distribution().quantile(0.5), 0);
  for (size_t count = 1; count < 3000; count += count / 3 + 1) {
    std::vector<uint64_t> values(count);
    std::array<Distribution, 2> halves;
    for (uint64_t& value : values)
      halves[random() % 2].add(value = random() >> (20 + random() % 44));
    halves[0].merge(halves[1]);
    std::ranges::sort(values);
    ASSERT_EQ(halves[0].count(), count);
    for (const double fraction : {0.01, 0.5, 0.99, 1.0}) {
      const double exact = values[static_cast<size_t>(std::ceil(fraction * count)) - 1];
      ASSERT_NEAR(halves[0].quantile(fraction), exact, exact * 0.002) << count << ' ' << fraction;
    }
  }
}

std::string ranges_text(std::string_view text) {
  std::string result;
  for (const NumberRange& range : parse_ranges(text, "--launches")) {
    result += fmt::format("[{} {}]", range.first, range.last == INT64_MAX ? -1 : range.last);
  }
  return result;
}

TEST(Ranges, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(ranges_text("37"), "[37 37]");
  EXPECT_EQ(ranges_text("1, 5 - 9,\t100-,"), "[1 1][5 9][100 -1]");
  EXPECT_EQ(ranges_text("-3,4..6,7:8"), "[1 3][4 6][7 8]");
  for (const char* bad : {"0", "-", "5-2", "x", "1,,2", "1-2-3", "1.5", "99999999999999999999"}) {
    EXPECT_THROW(parse_ranges(bad, "--launches"), Error) << bad;
  }
}

TEST(Ranges, OfTimeTakeUnits) {
  for (const char* text : {"1.5s-2s", "1.5-2", "1500ms..2000000us", "1500000 µs - 2000000000ns"}) {
    const NumberRange range = parse_time_range(text, "--time");
    EXPECT_TRUE(range.first == 1'500'000'000 && range.last == 2'000'000'000) << text;
  }
  EXPECT_TRUE(parse_time_range("-1s", "--time").holds(0));
  for (const char* bad : {"s", "2s-1s", "1d", "nan", "1e99"}) {
    EXPECT_THROW(parse_time_range(bad, "--time"), Error) << bad;
  }
}

TEST(KernelPatterns, NeedNoNamespaceOrTemplateArguments) {
  for (const char* pattern : {"scan", "lib::scan", "sc*", "lib::scan<a::b, int[2]>"}) {
    EXPECT_TRUE(model::kernel_matches(pattern, "lib::scan<a::b, int[2]>")) << pattern;
  }
  EXPECT_FALSE(model::kernel_matches("sca", "scan"));
}

TEST(Text, GivesThreeSignificantDigits) {
  EXPECT_EQ(duration_text(-1), "0 ns");
  EXPECT_EQ(duration_text(999), "999 ns");
  EXPECT_EQ(duration_text(9'996), "10.0 µs");
  EXPECT_EQ(duration_text(12'449), "12.4 µs");
  EXPECT_EQ(duration_text(999'600), "1.00 ms");
  EXPECT_EQ(duration_text(86'400'000'000'000), "86400 s");
  EXPECT_EQ(size_text(1000), "0.98 KiB");
  EXPECT_EQ(size_text(3 << 19), "1.50 MiB");
  EXPECT_EQ(count_text(20002, "launch", "launches"), "20,002 launches");
  EXPECT_EQ(count_text(1, "call"), "1 call");

  std::mt19937_64 random(4);
  for (int i = 0; i < 5000; ++i) {
    const int64_t ns = random() >> (1 + random() % 63);
    const std::string text = duration_text(ns);
    const double scale = text.ends_with("ns")   ? 1
                         : text.ends_with("µs") ? 1e3
                         : text.ends_with("ms") ? 1e6
                                                : 1e9;
    ASSERT_NEAR(std::stod(text) * scale, ns, ns * 0.005) << text;
  }
}

TEST(Text, CannotDriveATerminalOrAShell) {
  EXPECT_EQ(printable("é\n\x1b[2J\x7f"), "é\\x0a\\x1b[2J\\x7f");
  EXPECT_EQ(shell_text({"a=b", "", "it's $x"}), R"(a=b '' 'it'\''s $x')");
}

}  // namespace
}  // namespace gputap::analysis
// NOLINTEND(bugprone-random-generator-seed)
