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

// The JSON is written as text: building a tree for each of a library's kernels is slow.
std::string quote(const std::string& text) {
  const auto plain = [](char letter) { return letter >= ' ' && letter != '"' && letter != '\\'; };
  return std::ranges::all_of(text, plain) ? '"' + text + '"' : to_text(nlohmann::json(text));
}

template <typename Number>
std::string or_null(const std::optional<Number>& number) {
  return number ? std::to_string(*number) : "null";
}

template <typename Item, typename Write>
std::string joined(const std::vector<Item>& items, Write write) {
  std::string text;
  for (const Item& item : items) (text += text.empty() ? "" : ",") += write(item);
  return text;
}

std::string value_json(const std::string& name, const Type& type, uint64_t offset) {
  std::string text = fmt::format(R"({{"name":{},"type":{},"offset":{},"size":{})", quote(name),
                                 quote(type_label(type)), offset, type.size);
  if (!type.fields.empty()) {
    text += fmt::format(R"(,"fields":[{}])", joined(type.fields, [](const Field& field) {
                          return value_json(field.name, field.type, field.offset);
                        }));
  }
  if (!type.enumerators.empty()) {
    text += fmt::format(R"(,"enumerators":{{{}}})",
                        joined(type.enumerators, [](const Enumerator& each) {
                          return fmt::format("{}:{}", quote(each.name), each.value);
                        }));
  }
  return text += '}';
}

std::string build_json(const Build& build) {
  return fmt::format(R"({{"target":{},"registers":{},"shared_bytes":{}}})", quote(build.target),
                     or_null(build.registers), or_null(build.shared_bytes));
}

void print_kernels_json(const Listing& listing) {
  fmt::print("[");
  for (const char* separator = "\n"; const auto& [kernel, builds, addresses] : listing.kernels) {
    size_t index = 0;
    const auto parameter_json = [&](const Parameter& parameter) {
      return value_json(name_label(parameter, index++), parameter.type, parameter.offset);
    };
    fmt::print(R"({}{{"name":{},"full_name":{},"symbol":{},"targets":[{}],"host_address":{},)"
               R"("registers":{},"shared_bytes":{},"builds":[{}],"params":[{}]}})",
               std::exchange(separator, ",\n"), quote(kernel.name), quote(kernel.full_name),
               quote(kernel.symbol), joined(kernel.targets, quote), or_null(kernel.host_address),
               or_null(kernel.registers), or_null(kernel.shared_bytes), joined(builds, build_json),
               joined(kernel.parameters, parameter_json));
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

struct KernelsOptions {
  std::string path, format, options;
  bool json = false;
};

int run(const KernelsOptions& settings) {
  const std::string format = !settings.format.empty() ? settings.format
                             : settings.json          ? "json"
                                                      : "text";
  if (format != "text" && format != "json" && format != "c") {
    throw Error("there is no format '{}'; choose text, json or c", format);
  }
  if (settings.json && format != "json") throw Error("give either --json or --format {}", format);
  const Listing listing = list_kernels(settings.path, settings.options);
  if (format == "text") print_text(listing);
  if (format == "json") print_kernels_json(listing);
  if (format == "c") {
    write_c_table(stdout, listing, std::filesystem::canonical(settings.path).filename().string());
  }
  std::fflush(stdout);
  explain_gaps(listing, settings.path);
  return 0;
}

}  // namespace

Verb kernels_verb() {
  const auto settings = std::make_shared<KernelsOptions>();
  return {"kernels",
          "List the kernels in a file, with their parameters",
          "gputap kernels ./app",
          {{"BINARY", "", "A program, library, object, device code file or OpenCL source",
            &settings->path, true},
           {"--json", "", "Print JSON", &settings->json},
           {"--format", "text|json|c", "What to print; c is a table to build a tracer on",
            &settings->format},
           {"--options", "FLAGS", "Build options for OpenCL source, such as '-DN=4 -Iinclude'",
            &settings->options}},
          [settings] { return run(*settings); }};
}

}  // namespace gputap::cli
