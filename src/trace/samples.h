// A sampled process has a second file, made of notes. These are the keys and what they hold.
#pragma once

#include <cstdint>
#include <string_view>

namespace gputap::trace {

inline constexpr std::string_view samples_extension = ".samples";

inline constexpr std::string_view period_key = "period";  // Nanoseconds, in decimal.
inline constexpr std::string_view module_key =
    "module";  // Id in decimal, NUL, path, NUL, build id.
// A line of a Python file, which is a module: its id, NUL, an address, NUL, the function. The low
// 32 bits of the address are the line.
inline constexpr std::string_view python_key = "python";
inline constexpr std::string_view frames_key = "frames";  // Each array follows the last.
inline constexpr std::string_view batch_key = "samples";  // In order of time.
inline constexpr std::string_view usage_key = "usage";
inline constexpr std::string_view notice_key = "notice";

// Stacks form a tree. Ids count from 1, and 0 stands for none.
struct StackFrame {
  uint32_t id = 0;
  uint32_t parent = 0;  // Its caller, which has a lower id.
  uint64_t module = 0;
  uint64_t address = 0;  // In the ELF file. For a caller, the return address less one.
};

// Times are stored as nanoseconds since 1970.
struct Sample {
  int64_t ns = 0;
  uint32_t thread = 0;
  uint32_t frame = 0;
};

struct Usage {
  int64_t ns = 0;
  int64_t cpu_ns = 0;         // Since the process began, over all its threads.
  uint64_t memory_bytes = 0;  // Resident.
};

}  // namespace gputap::trace
