#pragma once

#include "binary/symbolizer.h"
#include "model/python_code.h"
#include "model/sampled_profile.h"
#include "trace/directory.h"
#include "trace/notes.h"
#include "trace/samples.h"

namespace gputap::model {

// One process's CPU samples. It is empty if the process was not sampled.
class CpuSamples {
 public:
  struct Code {
    std::vector<binary::SourceFrame> source;  // Innermost first. Never empty, and all have names.
    std::string bytes;                        // Of the instruction, and some after it.
  };
  struct Module {
    std::string path = "[unknown]";
    std::string build_id;
    std::map<uint64_t, Code> code;  // By address.
    bool is_named = false;
    std::optional<PythonFile> python;  // If it is a file of Python code.

    // The C and C++ libraries, whose lines are not the user's to change.
    bool is_runtime() const;
  };

  // Times are given from `start_ns` on.
  CpuSamples(const trace::ProcessFiles& files, int64_t start_ns);

  int64_t period_ns() const { return period_ns_; }
  const std::vector<trace::Usage>& usage() const { return usage_; }
  const std::vector<std::string>& notices() const { return notices_; }
  size_t batch_count() const { return batches_.size(); }
  std::vector<trace::Sample> batch(size_t index) const;
  // The number of samples that end in each frame, by id.
  std::vector<uint64_t> count_hits() const;

  const trace::StackFrame& frame(uint32_t id) const { return frames_[id]; }
  const Module& module_of(uint32_t frame) { return modules_[frames_[frame].module]; }
  const Code& code_at(uint32_t frame);
  // "solve (main.py:12)", or nothing for a native frame.
  std::optional<std::string> python_name(uint32_t frame);
  // The user's function that the samples which end in this frame are the doing of.
  std::string responsible_for(uint32_t leaf);
  Notes notes() { return Notes(notes_); }

  // Works out all that needs files outside the trace. `stand_ins` are for those that have gone.
  void write_notes(const std::map<uint64_t, std::filesystem::path>& stand_ins,
                   const Notes::Keep& keep);

 private:
  std::optional<trace::Note> read_note(const trace::Chunk& chunk, trace::NoteReader& reader) const;
  bool add_note(const trace::Chunk& chunk, trace::NoteReader& reader);
  void name_code(uint64_t id, const std::filesystem::path& file, Notes notes);

  uint64_t start_ns_;
  File file_;
  int64_t period_ns_ = 0;
  std::map<uint64_t, Module> modules_;
  std::vector<trace::StackFrame> frames_{1};
  std::vector<trace::Chunk> batches_;
  std::vector<trace::Usage> usage_;
  std::vector<std::string> notices_;
  Notes::Stored notes_;
};

}  // namespace gputap::model
