#include "binary/opencl/source.h"

#include <algorithm>

#include "binary/opencl/device_macros.h"
#include "support/json.h"
#include "support/subprocess.h"

namespace gputap::binary {
namespace {

// Options come from a trace, and others could make clang load a plugin or write a file.
bool is_harmless(std::string_view option) {
  static constexpr std::string_view known[] = {
      "-cl-std=CL1.0",    "-cl-std=CL1.1",         "-cl-std=CL1.2",
      "-cl-std=CL2.0",    "-cl-std=CL3.0",         "-cl-std=CLC++",
      "-cl-std=CLC++1.0", "-cl-fast-relaxed-math", "-cl-std=CLC++2021"};
  return (option.size() > 2 && (option.starts_with("-D") || option.starts_with("-U"))) ||
         std::ranges::count(known, option) != 0;
}

nlohmann::json ask_clang(nlohmann::json request, std::string_view options) {
  std::vector<std::string> words = split_options(options);
  std::erase_if(words, [](const std::string& option) { return !is_harmless(option); });
  request["options"] = words;
  return nlohmann::json::parse(
      run_helper("opencl-signatures", {}, to_text(request), std::chrono::seconds(30)));
}

std::vector<Kernel> kernels_in(const OpenClSource& source, bool has_narrow_addresses) {
  std::vector<Kernel> kernels;
  for (const auto& entry : ask_clang(
           {{"text", source.text}, {"includes", source.includes}, {"narrow", has_narrow_addresses}},
           source.options)) {
    const std::string name = entry.at("name");
    kernels.push_back({.name = name,
                       .full_name = name,
                       .symbol = name,
                       .parameters = entry.at("parameters").get<std::vector<Parameter>>()});
  }
  return kernels;
}

}  // namespace

std::vector<std::string> split_options(std::string_view options) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (size_t i = 0; i < options.size(); ++i) {
    std::string& word = words.back();
    if (options[i] == '\\' && i + 1 < options.size()) {
      word += options[++i];
    } else if (options[i] == '"') {
      quoted = !quoted;
    } else if (quoted || std::isspace(static_cast<unsigned char>(options[i])) == 0) {
      word += options[i];
    } else if (!word.empty() && word != "-D" && word != "-U" && word != "-I") {
      words.emplace_back();
    }
  }
  return words;
}

std::vector<std::filesystem::path> include_folders(std::string_view options) {
  std::vector<std::filesystem::path> folders;
  for (const std::string& option : split_options(options)) {
    if (option.starts_with("-I")) folders.emplace_back(option.substr(2));
  }
  return folders;
}

std::vector<std::string> preprocessed_includes(std::string_view text, std::string_view options,
                                               const std::vector<std::filesystem::path>& folders) {
  return ask_clang({{"text", text}, {"folders", folders}}, options);
}

std::map<std::string, std::vector<std::string>> opencl_variables(const OpenClSource& source) {
  return ask_clang({{"text", source.text}, {"includes", source.includes}, {"variables", true}},
                   source.options);
}

std::map<std::string, MemoryUse> opencl_memory_uses(const OpenClSource& source,
                                                    const std::string* devices) {
  const DeviceReading reading =
      devices != nullptr ? read_as_devices_do(source, *devices) : DeviceReading{source};
  const auto ask = [&](const std::string& version) -> std::map<std::string, MemoryUse> {
    return ask_clang({{"text", reading.source.text},
                      {"includes", reading.source.includes},
                      {"narrow", reading.has_narrow_addresses},
                      {"uses", true}},
                     reading.source.options + version);
  };
  std::map<std::string, MemoryUse> uses = ask("");
  // Some drivers take a later version of the language than they were asked for.
  if (uses[""].is_partial && source.options.find("-cl-std=") == std::string::npos) {
    if (auto later = ask(" -cl-std=CL3.0"); !later[""].is_partial) uses = std::move(later);
  }
  // The driver may see other code than this, and C++ has more ways around const.
  if (devices == nullptr || reading.spoiled || source.options.find("CLC++") != std::string::npos) {
    for (auto& [name, use] : uses) {
      for (MemoryUse::Parameter& parameter : use.parameters) parameter.is_only_read = false;
    }
  }
  return uses;
}

std::vector<Kernel> opencl_kernels(const OpenClSource& source) { return kernels_in(source, false); }

std::vector<Kernel> opencl_kernels(const OpenClSource& source, std::string_view devices) {
  const DeviceReading reading = read_as_devices_do(source, devices);
  std::vector<Kernel> kernels = kernels_in(reading.source, reading.has_narrow_addresses);
  if (!reading.spoiled) return kernels;
  std::map<std::string, std::vector<Parameter>> confirmed;
  for (Kernel& kernel : kernels_in(*reading.spoiled, reading.has_narrow_addresses))
    confirmed[kernel.name] = std::move(kernel.parameters);
  for (Kernel& kernel : kernels) {
    const std::vector<Parameter>& others = confirmed[kernel.name];
    for (Parameter& parameter : kernel.parameters) {
      const auto other = std::ranges::find(others, parameter.name, &Parameter::name);
      if (other == others.end() || nlohmann::json(other->type) != nlohmann::json(parameter.type))
        parameter = {parameter.name};
    }
  }
  return kernels;
}

}  // namespace gputap::binary
