#include "replay/module/compiler.h"

#include <algorithm>
#include <cctype>

#include "binary/elf_image.h"
#include "support/text.h"

namespace gputap::replay {
namespace {

// Options come from a trace, and nvcc passes them through a shell.
bool is_plain_value(std::string_view text) {
  return !text.empty() && text[0] != '-' && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == ':' || letter == '+' ||
           letter == '-';
  });
}

// The note ends with ptxas's command line. Cubins from before CUDA 12.8 may lack it.
std::vector<std::string_view> ptxas_options(std::string_view cubin) {
  if (!binary::ElfImage::matches(cubin)) return {};
  for (const std::string_view text :
       split(binary::ElfImage(cubin).section_bytes(".note.nv.tkinfo"), '\0')) {
    if (text.starts_with('-') && text.find("-arch ") != text.npos) return split(text, ' ');
  }
  return {};
}

std::vector<std::string> nvcc_options(const model::KernelCode& recorded) {
  std::string_view target = is_plain_value(recorded.target) ? recorded.target.c_str() : "native";
  std::vector<std::string> options;
  const std::vector<std::string_view> words = ptxas_options(recorded.binary);
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "-g") options.emplace_back("-G");
    if (i + 1 == words.size() || !is_plain_value(words[i + 1])) continue;
    if (words[i] == "-arch") target = words[i + 1];
    if (words[i] == "-maxrregcount" || words[i] == "-fmad")
      options.push_back(std::string(words[i]).append("=").append(words[i + 1]));
  }
  options.push_back(std::string("-arch=").append(target));
  return options;
}

}  // namespace

std::vector<std::string> compiler_command(bool is_cuda, const model::KernelCode& recorded,
                                          const std::filesystem::path& source,
                                          const std::filesystem::path& output) {
  std::vector<std::string> command{"hipcc", "--genco"};
  if (is_cuda) {
    command = {"nvcc", "-x", "cu", "-cubin"};
    std::ranges::copy(nvcc_options(recorded), std::back_inserter(command));
  } else if (is_plain_value(recorded.target)) {
    command.push_back("--offload-arch=" + recorded.target);
  }
  command.insert(command.end(), {"-o", output, source});
  return command;
}

}  // namespace gputap::replay
