#include "present/kernels.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/json_writer.h"
#include "support/text.h"

namespace gputap::present {
namespace {

void add_line(std::string& text, std::string_view line) {
  append_printable(text, line);
  text += '\n';
}

void add_parameter(std::string& text, const std::string& name, const binary::Type& type,
                   uint64_t offset, int depth) {
  std::string values;
  for (const auto& [label, value] : type.enumerators)
    values += fmt::format("{}{}={}", values.empty() ? "  {" : ", ", label, value);
  add_line(text, fmt::format("  {:6} {:5}  {:{}}{} {}{}{}", offset, type.size, "", 2 * depth,
                             type_label(type), name, values, values.empty() ? "" : "}"));
  for (const binary::Field& field : type.fields)
    add_parameter(text, field.name, field.type, offset + field.offset, depth + 1);
}

void write_parameter(JsonWriter& json, const std::string& name, const binary::Type& type,
                     uint64_t offset) {
  json.member("name", name);
  json.member("type", type_label(type));
  json.member("offset", offset);
  json.member("size", type.size);
  if (!type.fields.empty()) {
    json_objects(json, "fields", type.fields, [&](const binary::Field& field) {
      write_parameter(json, field.name, field.type, field.offset);
    });
  }
  if (type.enumerators.empty()) return;
  json.key("enumerators").begin_object();
  for (const auto& [label, value] : type.enumerators) json.member(label, value);
  json.end_object();
}

}  // namespace

std::string kernels_text(const binary::KernelList& listing) {
  std::string text;
  size_t compiled = 0;
  for (const auto& [kernel, builds, addresses] : listing.kernels) {
    compiled += std::ranges::count_if(builds, &binary::Build::is_machine_code);
    add_line(text, kernel.full_name);
    if (kernel.symbol != kernel.full_name) add_line(text, "  symbol " + kernel.symbol);
    std::string facts = fmt::format("  for {}", fmt::join(kernel.targets, " "));
    if (kernel.registers) facts += fmt::format(", {} registers", *kernel.registers);
    if (kernel.shared_bytes) facts += fmt::format(", {} B shared", *kernel.shared_bytes);
    if (kernel.host_address) facts += fmt::format(", host address {:#x}", *kernel.host_address);
    add_line(text, facts);
    if (!kernel.parameters.empty()) add_line(text, "  offset  size  parameter");
    for (size_t i = 0; const binary::Parameter& parameter : kernel.parameters)
      add_parameter(text, name_label(parameter, i++), parameter.type, parameter.offset, 0);
    text += '\n';
  }
  const size_t count = listing.kernels.size();
  text += fmt::format("{} kernel{}{}\n", count, count == 1 ? "" : "s",
                      compiled > count ? fmt::format(", in {} machine-code builds", compiled) : "");
  return text;
}

std::string kernels_json(const binary::KernelList& listing) {
  std::string text;
  JsonWriter json(text);
  json.begin_array();
  for (const auto& [kernel, builds, addresses] : listing.kernels) {
    json.begin_line().begin_object();
    json.member("name", kernel.name);
    json.member("full_name", kernel.full_name);
    json.member("symbol", kernel.symbol);
    json_list(json, "targets", kernel.targets,
              [&](const std::string& target) { json.value(target); });
    json.member("host_address", kernel.host_address);
    json.member("registers", kernel.registers);
    json.member("shared_bytes", kernel.shared_bytes);
    json_objects(json, "builds", builds, [&](const binary::Build& build) {
      json.member("target", build.target);
      json.member("registers", build.registers);
      json.member("shared_bytes", build.shared_bytes);
    });
    json_objects(json, "params", kernel.parameters,
                 [&, index = size_t{0}](const binary::Parameter& parameter) mutable {
                   write_parameter(json, name_label(parameter, index++), parameter.type,
                                   parameter.offset);
                 });
    json.end_object();
  }
  json.end_line();
  json.end_array();
  json.end_line();
  return text;
}

}  // namespace gputap::present
