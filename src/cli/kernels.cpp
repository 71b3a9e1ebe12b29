#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "binary/c_table.h"
#include "binary/listing.h"
#include "cli/verb.h"
#include "support/error.h"
#include "support/json.h"

namespace gputap::cli {
namespace {

using namespace binary;
using Json = nlohmann::ordered_json;

// Names come from a file, and must not steer the terminal.
void print_line(std::string line) {
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' '; }, '?');
  fmt::print("{}\n", line);
}

std::string enumerators_of(const Type& type) {
  std::vector<std::string> pairs;
  pairs.reserve(type.enumerators.size());
  for (const auto& [name, value] : type.enumerators) {
    pairs.push_back(fmt::format("{}={}", name, value));
  }
  return pairs.empty() ? "" : fmt::format("  {{{}}}", fmt::join(pairs, ", "));
}

void print_value(const std::string& name, const Type& type, uint64_t offset, int depth) {
  print_line(fmt::format("  {:6} {:5}  {:{}}{} {}{}", offset, type.size, "", 2 * depth,
                         type_label(type), name, enumerators_of(type)));
  for (const Field& field : type.fields) {
    print_value(field.name, field.type, offset + field.offset, depth + 1);
  }
}

void print_text(const Listing& listing) {
  size_t compiled = 0;
  for (const auto& [kernel, builds, addresses] : listing.kernels) {
    compiled += std::ranges::count_if(builds, &Build::is_machine_code);
    print_line(kernel.full_name);
    if (kernel.symbol != kernel.full_name) print_line("  symbol " + kernel.symbol);
    std::string facts = fmt::format("  for {}", fmt::join(kernel.targets, " "));
    if (kernel.registers) facts += fmt::format(", {} registers", *kernel.registers);
    if (kernel.shared_bytes) facts += fmt::format(", {} B shared", *kernel.shared_bytes);
    if (kernel.host_address) facts += fmt::format(", host address {:#x}", *kernel.host_address);
    print_line(facts);
    if (!kernel.parameters.empty()) print_line("  offset  size  parameter");
    for (size_t i = 0; const Parameter& parameter : kernel.parameters) {
      print_value(name_label(parameter, i++), parameter.type, parameter.offset, 0);
    }
    print_line("");
  }
  const size_t count = listing.kernels.size();
  fmt::print("{} kernel{}{}\n", count, count == 1 ? "" : "s",
             compiled > count ? fmt::format(", in {} machine-code builds", compiled) : "");
}

template <typename Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

Json value_json(const std::string& name, const Type& type, uint64_t offset) {
  Json json;
  json["name"] = name;
  json["type"] = type_label(type);
  json["offset"] = offset;
  json["size"] = type.size;
  for (const Field& field : type.fields) {
    json["fields"].push_back(value_json(field.name, field.type, field.offset));
  }
  for (const auto& [label, value] : type.enumerators) json["enumerators"][label] = value;
  return json;
}

Json kernel_json(const ListedKernel& listed) {
  const Kernel& kernel = listed.kernel;
  Json parameters = Json::array(), builds = Json::array();
  for (const Parameter& parameter : kernel.parameters) {
    parameters.push_back(
        value_json(name_label(parameter, parameters.size()), parameter.type, parameter.offset));
  }
  for (const Build& build : listed.builds) {
    builds.push_back({{"target", build.target},
                      {"registers", or_null(build.registers)},
                      {"shared_bytes", or_null(build.shared_bytes)}});
  }
  return {{"name", kernel.name},
          {"full_name", kernel.full_name},
          {"symbol", kernel.symbol},
          {"targets", kernel.targets},
          {"host_address", or_null(kernel.host_address)},
          {"registers", or_null(kernel.registers)},
          {"shared_bytes", or_null(kernel.shared_bytes)},
          {"builds", std::move(builds)},
          {"params", std::move(parameters)}};
}

void print_json(const Listing& listing) {
  fmt::print("[");
  for (const char* separator = "\n"; const ListedKernel& listed : listing.kernels) {
    fmt::print("{}{}", std::exchange(separator, ",\n"), to_text(kernel_json(listed)));
  }
  fmt::print("\n]\n");
}

void explain_gaps(const Listing& listing, const std::string& path) {
  if (listing.kernels.empty())
    notify(path + " has no kernels as machine code, PTX or OpenCL source");
  std::set<std::string> notes;
  for (const auto& [kernel, builds, addresses] : listing.kernels) {
    if (!kernel.missing_names.empty()) {
      notes.insert("some parameters have no names: " + kernel.missing_names);
    }
    if (builds.empty() && std::ranges::count(kernel.parameters, 0, &Parameter::size) != 0) {
      notes.insert("some types are unknown: give the program's -D and -I flags with --options");
    }
  }
  for (const std::string& note : notes) notify(note);
}

struct Settings {
  std::string path, format, options;
  bool json = false;
};

int run(const Settings& settings) {
  const std::string format = !settings.format.empty() ? settings.format
                             : settings.json          ? "json"
                                                      : "text";
  if (format != "text" && format != "json" && format != "c") {
    throw Error("there is no format '{}'; choose text, json or c", format);
  }
  if (settings.json && format != "json") throw Error("give either --json or --format {}", format);
  const Listing listing = list_kernels(settings.path, settings.options);
  if (format == "text") print_text(listing);
  if (format == "json") print_json(listing);
  if (format == "c") {
    write_c_table(stdout, listing, std::filesystem::canonical(settings.path).filename().string());
  }
  std::fflush(stdout);
  explain_gaps(listing, settings.path);
  return 0;
}

}  // namespace

Verb kernels_verb() {
  const auto settings = std::make_shared<Settings>();
  return {"kernels",
          "List the kernels in a file, with their parameters",
          "gputap kernels ./app",
          {{"BINARY", "", "A program, library, object, device code file or OpenCL source",
            &settings->path, true},
           {"--json", "", "Print JSON", &settings->json},
           {"--format", "FORMAT", "text, json, or c for a table to build a tracer on",
            &settings->format},
           {"--options", "FLAGS", "Build options for OpenCL source, such as '-DN=4 -Iinclude'",
            &settings->options}},
          [settings] { return run(*settings); }};
}

}  // namespace gputap::cli
