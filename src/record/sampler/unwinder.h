#pragma once

#include <map>
#include <set>

#include "binary/unwind_table.h"
#include "record/sampler/perf_events.h"
#include "record/sampler/python_reader.h"
#include "trace/process_writer.h"
#include "trace/samples.h"

namespace gputap::record {

// Turns copies of one process's stacks into a tree of frames.
class Unwinder {
 public:
  explicit Unwinder(trace::ProcessWriter& writer) : writer_(writer) {}

  void add_mapping(CodeMapping mapping);
  // The mappings that the process has now.
  void add_mappings_of(int pid);
  // The id of the innermost frame. Python's frames, if any, stand for the interpreter's and all
  // that are further out.
  uint32_t unwind(const RawSample& sample, std::span<const PythonReader::Frame> python);

  std::vector<trace::StackFrame> take_new_frames() { return std::exchange(new_frames_, {}); }
  // By module, a path that leads to its file even if that has been deleted.
  std::map<uint64_t, std::filesystem::path> open_files() const;

 private:
  struct Module {
    uint64_t id = 0;
    bool is_interpreter = false;
    std::set<uint64_t> named;  // The addresses in a Python file.
    std::optional<binary::UnwindTable> table;
  };
  struct Mapping : CodeMapping {
    Module* module = nullptr;  // Opened at its first sample.
  };
  using FrameKey = std::array<uint64_t, 2>;
  struct FrameHash {
    size_t operator()(const FrameKey& key) const {
      return trace::WordHash()(key[0] * 0x100000001b3 + key[1]);
    }
  };

  Mapping* mapping_at(uint64_t address);
  void number_module(Module& module, const std::string& path);
  trace::StackFrame place_of(const PythonReader::Frame& frame);

  trace::ProcessWriter& writer_;
  std::map<uint64_t, Mapping> mappings_;                        // By start.
  std::map<std::pair<std::string, uint64_t>, Module> modules_;  // By path and inode.
  tsl::robin_map<FrameKey, uint32_t, FrameHash> frames_;
  std::vector<trace::StackFrame> new_frames_;
  std::vector<trace::StackFrame> stack_;
};

}  // namespace gputap::record
