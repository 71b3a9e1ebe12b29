#include "model/sites.h"

#include <fnmatch.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace gputap::model {
namespace {

// Code that lies between the user's line and the driver.
constexpr std::array glue_modules{"libgputap.so",  "libcuda.so*",     "libcupti.so*",
                                  "libcudart.so*", "libamdhip64.so*", "libOpenCL*"};
constexpr std::array glue_functions{
    "cl::*",     "cuda[A-Z]*",       "__cuda*",   "libcudart_static_*",
    "cudart::*", "*__device_stub_*", "hip[A-Z]*", "__wrapper__device_stub_*"};
constexpr std::array glue_files{"/usr/include/*",  "*/include/CL/*",     "*/include/c++/*",
                                "*.stub.c",        "*/include/cuda_*",   "*/include/crt/*",
                                "*/include/hip/*", "*/include/thrust/*", "*/include/cub/*",
                                "*/include/cccl/*"};
// Nothing further out is the user's compiled code.
constexpr std::array outermost_modules{"libc.so*", "ld-linux*", "python*", "libpython*"};

template <typename Patterns>
bool matches(const Patterns& patterns, const std::string& text) {
  return std::ranges::any_of(
      patterns, [&](const char* pattern) { return fnmatch(pattern, text.c_str(), 0) == 0; });
}

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// nvcc gives a kernel a host function of the same name, which only calls the kernel's stub.
bool is_kernel_of_stub(const std::string& function, const std::string& stub) {
  const std::string name = short_name(function);
  return stub.find("__device_stub_") != std::string::npos &&
         (stub.find(std::to_string(name.size()) + name) != std::string::npos ||
          short_name(stub).ends_with("_stub_" + name));
}

std::string text_of(const Site& site) {
  if (!site.file.empty()) return fmt::format("{}:{}", file_name(site.file), site.line);
  if (!site.function.empty())
    return fmt::format("{} ({})", site.function.substr(0, site.function.find('<')),
                       file_name(site.module));
  return site.module.empty() ? "" : fmt::format("{}+{:#x}", file_name(site.module), site.address);
}

std::string serialize(const Site& site) {
  return fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}", '\0', site.function, site.file, site.line,
                     site.module, site.address);
}

Site parse_site(std::string_view note) {
  std::vector<std::string_view> fields = split(note, '\0');
  fields.resize(5);
  return {std::string(fields[0]), std::string(fields[1]),
          parse_number<uint32_t>(fields[2]).value_or(0), std::string(fields[3]),
          parse_number<uint64_t>(fields[4]).value_or(0)};
}

}  // namespace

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

// The first frame with a source line of the user's; failing that, the first that is no glue. A
// stack can end before a header library does, which leaves its outermost line.
Site Sites::choose(const std::vector<Word>& stack) {
  std::optional<Site> without_line;
  Site in_header;
  std::string callee;
  for (const Word address : stack) {
    Module* module = module_at(address);
    if (module == nullptr || matches(glue_modules, file_name(module->path))) continue;
    if (matches(outermost_modules, file_name(module->path))) break;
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
      if (is_kernel_of_stub(frame.function, std::exchange(callee, frame.function)) ||
          matches(glue_functions, frame.function)) {
        continue;
      }
      Site site{frame.function, frame.file, frame.line, module->path, offset};
      if (matches(glue_files, frame.file)) {
        in_header = std::move(site);
        continue;
      }
      if (!site.file.empty()) return site;
      if (!without_line) without_line = site;
    }
  }
  return without_line.value_or(in_header);
}

const Site& Sites::find(Word id) {
  if (const auto known = sites_.find(id); known != sites_.end()) return known->second;
  Site site = parse_site(
      notes_.get(fmt::format("site {:x}", id), [&] { return serialize(choose(stacks_[id])); }));
  site.text = printable(text_of(site));
  return sites_[id] = std::move(site);
}

}  // namespace gputap::model
