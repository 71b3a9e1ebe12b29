#include "model/sites.h"

#include <algorithm>

#include "model/adapters/adapter.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::model {
namespace {

// Nothing further out is the user's compiled code.
const Adapter::Names outermost_modules{"libc.so*", "ld-linux*", "python*", "libpython*"};
const Adapter::Names system_headers{"/usr/include/*", "*/include/c++/*"};

bool is_glue(Adapter::Names Adapter::* patterns, const std::string& text) {
  return std::ranges::any_of(
      adapters(), [&](const Adapter& adapter) { return any_matches(adapter.*patterns, text); });
}

bool is_launch_stub(const std::string& function, const std::string& callee) {
  return std::ranges::any_of(adapters(), [&](const Adapter& adapter) {
    return adapter.is_launch_stub != nullptr && adapter.is_launch_stub(function, callee);
  });
}

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// The first frame with a source line of the user's; failing that, the first without a line. A stack
// can end before a header library does, which leaves its outermost line.
CallFrame own_frame(const std::vector<CallFrame>& stack) {
  auto own = std::ranges::find_if(stack, [](const CallFrame& frame) {
    return !frame.file.empty() && !any_matches(system_headers, frame.file) &&
           !is_glue(&Adapter::glue_files, frame.file);
  });
  if (own == stack.end()) own = std::ranges::find(stack, "", &CallFrame::file);
  return own != stack.end() ? *own : stack.empty() ? CallFrame() : stack.back();
}

std::string serialize(const CallFrame& frame) {
  return fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}", '\0', frame.function, frame.file, frame.line,
                     frame.module, frame.address);
}

// The note has the user's own frame, the stack, and one more field if that is whole. gputap 1.0
// kept only the first.
Site parse_site(std::string_view note) {
  const std::vector<std::string_view> fields = split(note, '\0');
  Site site;
  for (size_t at = 0; at + 5 <= fields.size(); at += 5) {
    site.stack.push_back({std::string(fields[at]), std::string(fields[at + 1]),
                          parse_number<uint32_t>(fields[at + 2]).value_or(0),
                          std::string(fields[at + 3]),
                          parse_number<uint64_t>(fields[at + 4]).value_or(0)});
  }
  site.is_whole = fields.size() % 5 != 0;
  if (!site.stack.empty()) site.text = printable(site.stack[0].text());
  if (site.stack.size() > 1 || (site.stack.size() == 1 && site.text.empty()))
    site.stack.erase(site.stack.begin());
  return site;
}

}  // namespace

std::string CallFrame::text() const {
  if (!file.empty()) return fmt::format("{}:{}", file_name(file), line);
  if (!function.empty())
    return fmt::format("{} ({})", function.substr(0, function.find('<')), file_name(module));
  return module.empty() ? "" : fmt::format("{}+{:#x}", file_name(module), address);
}

void Sites::add_module(const Record& record) {
  trace::BlobReader blobs = record.blobs_after(3);
  const std::string path(blobs.next().bytes);
  modules_[record.word(1)] = {record.word(0), record.word(2), path,
                              std::string(blobs.next().bytes)};
}

void Sites::add_stack(const Record& record) {
  const Blob addresses = record.blobs_after(1).next();
  std::vector<Word>& stack = stacks_[record.word(0)];
  stack.resize(addresses.count<Word>());
  for (size_t i = 0; i < stack.size(); ++i) stack[i] = addresses.at<Word>(i);
}

Sites::Module* Sites::module_at(Word address) {
  const auto found = modules_.upper_bound(address);
  return found != modules_.end() && found->second.start <= address ? &found->second : nullptr;
}

std::string Sites::module_path(Word address) {
  const Module* module = module_at(address);
  return module != nullptr ? module->path : "";
}

std::string Sites::describe(const std::vector<Word>& addresses) {
  std::vector<CallFrame> stack;
  std::string callee;
  bool is_whole = false;
  for (const Word address : addresses) {
    Module* module = module_at(address);
    if (module == nullptr) continue;
    const std::string name = file_name(module->path);
    if (name == "libgputap.so" || is_glue(&Adapter::glue_modules, name)) continue;
    is_whole = any_matches(outermost_modules, name);
    if (is_whole) break;
    if (!std::exchange(module->opened, true)) {
      try {
        module->symbolizer.emplace(module->path, module->build_id);
      } catch (const Error&) {
        module->symbolizer.reset();  // The file has gone or changed, which leaves the address.
      }
    }
    const uint64_t offset = address - module->bias;
    std::vector<binary::SourceFrame> frames;
    if (module->symbolizer) frames = module->symbolizer->frames(offset - 1);
    if (frames.empty()) frames.emplace_back();
    for (const binary::SourceFrame& frame : frames) {
      if (!is_launch_stub(frame.function, std::exchange(callee, frame.function)) &&
          !is_glue(&Adapter::glue_functions, frame.function))
        stack.push_back({frame.function, frame.file, frame.line, module->path, offset});
    }
  }
  std::string note = serialize(own_frame(stack));
  for (const CallFrame& frame : stack) note += serialize(frame);
  return is_whole ? note + "whole" : note;
}

const Site& Sites::find(Word id) {
  static const Site nowhere;
  if (id == 0) return nowhere;
  if (const auto known = sites_.find(id); known != sites_.end()) return known->second;
  return sites_[id] = parse_site(
             notes_.get(fmt::format("site {:x}", id), [&] { return describe(stacks_[id]); }));
}

}  // namespace gputap::model
