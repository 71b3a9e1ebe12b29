#include "record/sampler/unwinder.h"

#include <sys/stat.h>

#include <fstream>
#include <sstream>

#include "binary/bytes.h"

namespace gputap::record {

void Unwinder::add_mapping(CodeMapping mapping) {
  const uint64_t start = mapping.start, end = start + mapping.size;
  // Keep the part of an older mapping that extends past the new one.
  if (const auto after = mappings_.lower_bound(end); after != mappings_.begin()) {
    Mapping rest = std::prev(after)->second;
    if (const uint64_t cut = end - rest.start; cut < rest.size) {
      rest.start = end;
      rest.size -= cut;
      rest.file_offset += cut;
      mappings_.try_emplace(end, std::move(rest));
    }
  }
  mappings_.erase(mappings_.lower_bound(start), mappings_.lower_bound(end));
  mappings_[start] = {std::move(mapping)};
}

void Unwinder::add_mappings_of(int pid) {
  std::ifstream maps(fmt::format("/proc/{}/maps", pid));
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    CodeMapping mapping;
    uint64_t end = 0;
    char dash = 0;
    std::string access, device, inode;
    fields >> std::hex >> mapping.start >> dash >> end >> access >> mapping.file_offset >> device >>
        inode;
    std::getline(fields >> std::ws, mapping.path);
    mapping.size = end - mapping.start;
    if (access.find('x') != std::string::npos) add_mapping(std::move(mapping));
  }
}

Unwinder::Mapping* Unwinder::mapping_at(uint64_t address) {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  Mapping& mapping = std::prev(after)->second;
  if (address - mapping.start >= mapping.size) return nullptr;
  if (mapping.module != nullptr) return &mapping;
  if (mapping.path.empty() || mapping.path == "//anon") mapping.path = "[generated code]";
  struct stat status{};
  const bool is_file =
      mapping.path[0] == '/' && stat(mapping.path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  Module& module = modules_[{mapping.path, status.st_ino}];
  mapping.module = &module;
  if (module.id != 0) return &mapping;
  module.is_interpreter = model::is_interpreter(mapping.path);
  try {
    if (is_file) module.table.emplace(mapping.path);
  } catch (const Error&) {
    module.table.reset();  // Frame pointers may still lead through it.
  }
  number_module(module, mapping.path);
  return &mapping;
}

void Unwinder::number_module(Module& module, const std::string& path) {
  module.id = modules_.size();
  writer_.write_note(trace::module_key, fmt::format("{1}{0}{2}{0}{3}", '\0', module.id, path,
                                                    module.table ? module.table->build_id() : ""));
}

trace::StackFrame Unwinder::place_of(const PythonReader::Frame& frame) {
  Module& module = modules_[{frame.code->file, 0}];
  if (module.id == 0) number_module(module, frame.code->file);
  // The same in each process, so that their profiles can be merged.
  const uint64_t address = std::hash<std::string>()(frame.code->name) >> 48 << 32 | frame.line;
  if (module.named.insert(address).second) {
    writer_.write_note(trace::python_key,
                       fmt::format("{1}{0}{2}{0}{3}", '\0', module.id, address, frame.code->name));
  }
  return {.module = module.id, .address = address};
}

uint32_t Unwinder::unwind(const RawSample& sample, std::span<const PythonReader::Frame> python) {
  using Base = binary::UnwindRule::Base;
  const auto read = [&](uint64_t address) -> std::optional<uint64_t> {
    const uint64_t offset = address - sample.stack_pointer;
    if (offset > sample.stack.size() || sample.stack.size() - offset < 8) return std::nullopt;
    return binary::load<uint64_t>(sample.stack, offset);
  };
  stack_.clear();
  uint64_t pc = sample.instruction_pointer, sp = sample.stack_pointer, bp = sample.frame_pointer;
  while (const Mapping* mapping = mapping_at(pc)) {
    if (mapping->module->is_interpreter && !python.empty()) break;
    std::optional<binary::UnwindTable>& table = mapping->module->table;
    const uint64_t offset = pc - mapping->start + mapping->file_offset;
    const uint64_t address = table ? table->address_of(offset) : offset;
    stack_.push_back({.module = mapping->module->id, .address = address});
    const binary::UnwindRule rule = table ? table->rule_at(address) : binary::UnwindRule{};
    const uint64_t frame = (rule.base == Base::stack_pointer ? sp : bp) + rule.offset;
    const std::optional<uint64_t> caller = read(frame + rule.return_address);
    if (rule.base == Base::none || frame <= sp || !caller) break;
    // In an epilogue it has been popped, and its slot is below the stack pointer.
    if (rule.frame_pointer) bp = read(frame + *rule.frame_pointer).value_or(bp);
    sp = frame;
    pc = *caller - 1;
  }
  for (const PythonReader::Frame& frame : python) stack_.push_back(place_of(frame));
  if (stack_.empty()) stack_.emplace_back();
  uint32_t parent = 0;
  for (auto frame = stack_.rbegin(); frame != stack_.rend(); ++frame) {
    const auto [known, is_new] =
        frames_.try_emplace({frame->module << 32 | parent, frame->address}, frames_.size() + 1);
    if (is_new) new_frames_.push_back({known->second, parent, frame->module, frame->address});
    parent = known->second;
  }
  return parent;
}

std::map<uint64_t, std::filesystem::path> Unwinder::open_files() const {
  std::map<uint64_t, std::filesystem::path> files;
  for (const auto& [name, module] : modules_) {
    if (module.table)
      files[module.id] = fmt::format("/proc/self/fd/{}", module.table->file().descriptor());
  }
  return files;
}

}  // namespace gputap::record
