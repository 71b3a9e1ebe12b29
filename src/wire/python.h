// Where CPython keeps a thread's frames, and how to read them. The traced process reads its own,
// and the sampler reads another process's, so all goes through a `Memory` with
// `at<Value>(address)`.
#pragma once

#include <algorithm>
#include <string_view>

#include "wire/record.h"
#include "wire/samples.h"
#include "wire/utf8.h"

namespace gputap::wire {

// In a python_stack record.
struct PythonFrame {
  Word code;    // Its digest.
  Word offset;  // Of the instruction, in bytes.
};

inline constexpr size_t max_python_frames = 1024;

// With a frame of this file on the stack, torch.compile is tracing or compiling.
inline constexpr std::string_view torch_compiler_file = "torch/_dynamo/convert_frame.py";

// The offsets of fields in one minor version's default build.
struct PythonLayout {
  uint32_t minor;
  struct {
    uint32_t frame;
    int32_t frame_in_cframe;  // Negative if `frame` leads straight to the frame.
    uint32_t pthread;
  } thread;
  struct {
    uint32_t previous, code, instruction, owner, locals;
  } frame;
  struct {
    uint32_t file, name, first_line, lines, instructions;
  } code;
  struct {
    uint32_t ascii, compact;  // The sizes of the two headers.
  } text;
  struct {
    uint32_t interpreters, next_interpreter, threads;
  } lists;

  // Before 3.11, frames are objects and count their instructions.
  bool has_frame_objects() const { return code.instructions == 0; }
};

inline constexpr std::array<PythonLayout, 6> python_layouts{{
    {9, {24, -1, 176}, {24, 32, 104, 0, 360}, {104, 112, 40, 120, 0}, {48, 72}, {32, 0, 8}},
    {10, {24, -1, 176}, {24, 32, 96, 0, 352}, {104, 112, 40, 120, 0}, {48, 72}, {32, 0, 8}},
    {11, {56, 8, 152}, {48, 32, 56, 69, 72}, {112, 120, 72, 136, 184}, {48, 72}, {40, 0, 16}},
    {12, {56, 0, 136}, {8, 0, 56, 70, 72}, {112, 120, 68, 136, 192}, {40, 56}, {40, 0, 72}},
    {13, {72, -1, 152}, {8, 0, 56, 70, 72}, {112, 120, 68, 136, 200}, {40, 56}, {40, 64, 72}},
    {14, {72, -1, 152}, {8, 0, 56, 74, 80}, {112, 120, 68, 136, 208}, {40, 56}, {40, 64, 72}},
}};

// Null for a version that we do not know.
inline const PythonLayout* python_layout(Word minor) {
  const auto* found = std::ranges::find(python_layouts, minor, &PythonLayout::minor);
  return found != python_layouts.end() ? found : nullptr;
}

// The traced process counts the code objects that have died, as their addresses are reused at once.
inline constexpr size_t death_counters = 4096;
constexpr size_t death_counter(Word object) {
  return (object >> 4 ^ object >> 16) % death_counters;
}

// These are the same in every version.
inline constexpr Word python_type_offset = 8;
inline constexpr Word python_size_offset = 16;
inline constexpr Word python_bytes_offset = 32;

// From 3.14, a frame's references have a tag in their low bits.
constexpr Word untagged(Word reference) { return reference & ~Word{3}; }

// Calls `visit(frame, code, offset)` for each frame, innermost first. False if there are too many.
template <typename Memory, typename Visit>
inline bool walk_python_stack(Memory& memory, const PythonLayout& layout, Word thread,
                              Visit visit) {
  constexpr uint8_t owned_by_interpreter = 3;  // And up: these only mark where C code was entered.
  Word frame = memory.template at<Word>(thread + layout.thread.frame);
  if (layout.thread.frame_in_cframe >= 0 && frame != 0)
    frame = memory.template at<Word>(frame + layout.thread.frame_in_cframe);
  for (size_t left = max_python_frames; frame != 0 && left != 0; --left) {
    const Word code = untagged(memory.template at<Word>(frame + layout.frame.code));
    const auto instruction = memory.template at<uint32_t>(frame + layout.frame.instruction);
    if (layout.has_frame_objects()) {
      visit(frame, code, layout.minor == 9 ? instruction : 2 * instruction);
    } else if (memory.template at<uint8_t>(frame + layout.frame.owner) < owned_by_interpreter) {
      visit(frame, code, static_cast<uint32_t>(instruction - code - layout.code.instructions));
    }
    frame = memory.template at<Word>(frame + layout.frame.previous);
  }
  return frame == 0;
}

// Calls `append(bytes, count)` with a str in UTF-8. Bytes that a path had escaped come out as such.
template <typename Memory, typename Append>
void read_python_text(Memory& memory, const PythonLayout& layout, Word text, Append append) {
  constexpr Word most_characters = 4096;
  const auto state = memory.template at<uint8_t>(text + 32);
  const unsigned width = state >> 2 & 7;
  const bool is_compact = (state & 32) != 0, is_ascii = (state & 64) != 0;
  Word at = !is_compact ? memory.template at<Word>(text + layout.text.compact)
                        : text + (is_ascii ? layout.text.ascii : layout.text.compact);
  const Word length = memory.template at<Word>(text + python_size_offset);
  for (Word left = std::min(length, most_characters); left != 0 && at != 0; --left, at += width) {
    const char32_t character = width == 4   ? memory.template at<uint32_t>(at)
                               : width == 2 ? memory.template at<uint16_t>(at)
                                            : memory.template at<uint8_t>(at);
    std::array<char, 4> bytes{static_cast<char>(character)};
    const bool is_escaped_byte = character >= 0xdc80 && character <= 0xdcff;
    append(bytes.data(), is_escaped_byte ? 1 : put_utf8(bytes.data(), character) - bytes.data());
  }
}

}  // namespace gputap::wire
