#include "record/sampler/python_reader.h"

#include <sys/uio.h>

#include "support/error.h"
#include "wire/pool.h"

namespace gputap::record {

PythonReader::PythonReader(int pid, const wire::SampledPython& python,
                           const wire::PythonLayout& layout)
    : memory_(pid),
      runtime_(python.runtime),
      code_type_(python.code_type),
      code_deaths_(python.code_deaths),
      layout_(layout) {
  memory_.at<uint64_t>(runtime_);
  if (const int code = memory_.last_error(); code == EPERM || code == ENOSYS) {
    throw Error(
        "CPU samples have no Python frames: {}; allow it with 'sysctl kernel.yama.ptrace_scope=1' "
        "and, in a container, '--cap-add SYS_PTRACE'",
        SystemError("call", "process_vm_readv", code).what());
  }
}

void PythonReader::Memory::copy(uint64_t address, char* to, size_t size) {
  while (size != 0) {
    const uint64_t offset = address % sizeof(Page);
    auto [entry, is_new] = pages_.try_emplace(address - offset);
    const iovec here{entry->second.data(), sizeof(Page)};
    const iovec there{reinterpret_cast<void*>(entry->first), sizeof(Page)};
    if (is_new && process_vm_readv(pid_, &here, 1, &there, 1, 0) < 0) error_ = errno;
    const size_t part = std::min(size, sizeof(Page) - offset);
    to = std::copy_n(entry->second.data() + offset, part, to);
    address += part;
    size -= part;
  }
}

void PythonReader::find_threads() {
  constexpr uint64_t next_state = 8;
  constexpr uint64_t id_in_pthread = 720;  // In glibc.
  // From 3.13 the runtime starts with a table of offsets, and the layout has places in that.
  const auto offset = [&](uint64_t field) {
    return layout_.minor >= 13 ? memory_.at<uint64_t>(runtime_ + field) : field;
  };
  states_.clear();
  size_t left = wire::max_blocks;  // The lists may change as they are read.
  for (auto interpreter = memory_.at<uint64_t>(runtime_ + offset(layout_.lists.interpreters));
       interpreter != 0 && left != 0;
       interpreter = memory_.at<uint64_t>(interpreter + offset(layout_.lists.next_interpreter))) {
    --left;
    for (auto state = memory_.at<uint64_t>(interpreter + offset(layout_.lists.threads));
         state != 0 && left != 0; state = memory_.at<uint64_t>(state + next_state), --left) {
      const auto pthread = memory_.at<uint64_t>(state + layout_.thread.pthread);
      states_[memory_.at<uint32_t>(pthread + id_in_pthread)] = state;
    }
  }
}

const PythonReader::Code* PythonReader::code_at(uint64_t address) {
  constexpr uint64_t most_table_bytes = 1 << 22;
  const auto deaths =
      memory_.at<uint32_t>(code_deaths_ + sizeof(uint32_t) * wire::death_counter(address));
  if (const auto known = code_.find(address);
      known != code_.end() && known->second.deaths == deaths)
    return &known->second;
  const auto field = [&](uint64_t offset) { return memory_.at<uint64_t>(address + offset); };
  // A freed object keeps its type, and has null or a pointer in place of its count of references.
  const bool is_freed = field(0) == 0 || static_cast<uint16_t>(field(0) >> 32) != 0;
  if (is_freed || field(wire::python_type_offset) != code_type_) return nullptr;
  const auto text = [&](uint64_t offset) {
    std::string out;
    wire::read_python_text(memory_, layout_, field(offset),
                           [&](const char* bytes, size_t count) { out.append(bytes, count); });
    return out.substr(0, out.find('\0'));
  };
  const uint64_t lines = field(layout_.code.lines);
  std::string table(
      std::min(memory_.at<uint64_t>(lines + wire::python_size_offset), most_table_bytes), '\0');
  memory_.copy(lines + wire::python_bytes_offset, table.data(), table.size());
  return &(code_[address] = {
               text(layout_.code.file),
               text(layout_.code.name),
               {layout_.minor, static_cast<uint32_t>(field(layout_.code.first_line)), table},
               deaths});
}

// False if the thread changed its frames under us.
bool PythonReader::read_stack(uint64_t state) {
  bool is_sound = true;
  memory_.forget();
  frames_.clear();
  wire::walk_python_stack(memory_, layout_, state,
                          [&](uint64_t, uint64_t address, uint32_t offset) {
                            const Code* code = is_sound ? code_at(address) : nullptr;
                            is_sound = code != nullptr;
                            if (const uint32_t line = is_sound ? code->lines.at(offset) : 0)
                              frames_.push_back({code, line});
                          });
  if (!is_sound) frames_.clear();
  return !frames_.empty();
}

std::span<const PythonReader::Frame> PythonReader::stack_of(uint32_t thread) {
  constexpr uint64_t search_period_ns = 10'000'000;
  constexpr size_t most_code = 1 << 16;
  constexpr int tries = 4;
  if (code_.size() > most_code) code_.clear();
  for (int attempt = 0; attempt < tries; ++attempt) {
    const auto state = states_.find(thread);
    if (state != states_.end() && read_stack(state->second)) return frames_;
    // Threads that Python does not know come here with each sample.
    if (const uint64_t now = wire::clock_ns(); now - last_search_ns_ > search_period_ns) {
      last_search_ns_ = now;
      memory_.forget();
      find_threads();
    }
  }
  return {};
}

}  // namespace gputap::record
