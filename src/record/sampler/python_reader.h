#pragma once

#include <unordered_map>

#include "model/python_code.h"
#include "wire/python.h"

namespace gputap::record {

// Reads a running process's Python stacks. The kernel's samples hold only the native stack, so this
// is done as soon as each arrives. The thread is not stopped.
class PythonReader {
 public:
  struct Code {
    std::string file;
    std::string name;
    model::PythonLines lines;
    uint32_t deaths = 0;  // Of those at its address, when it was read.
  };
  struct Frame {
    const Code* code;
    uint32_t line;
  };

  // Throws Error if the process's memory may not be read.
  PythonReader(int pid, const wire::SampledPython& python, const wire::PythonLayout& layout);

  // Innermost first, and good until the next call. Empty if the thread runs no Python.
  std::span<const Frame> stack_of(uint32_t thread);

 private:
  // What cannot be read is zero.
  class Memory {
   public:
    explicit Memory(int pid) : pid_(pid) {}

    template <typename Value>
    Value at(uint64_t address) {
      Value value{};
      copy(address, reinterpret_cast<char*>(&value), sizeof value);
      return value;
    }
    void copy(uint64_t address, char* to, size_t size);
    void forget() { pages_.clear(); }
    int last_error() const { return error_; }

   private:
    using Page = std::array<char, 4096>;

    int pid_;
    int error_ = 0;
    std::unordered_map<uint64_t, Page> pages_;
  };

  void find_threads();
  const Code* code_at(uint64_t address);
  bool read_stack(uint64_t state);

  Memory memory_;
  uint64_t runtime_, code_type_, code_deaths_;
  const wire::PythonLayout& layout_;
  std::unordered_map<uint32_t, uint64_t> states_;  // By thread.
  uint64_t last_search_ns_ = 0;
  std::unordered_map<uint64_t, Code> code_;  // By address.
  std::vector<Frame> frames_;
};

}  // namespace gputap::record
