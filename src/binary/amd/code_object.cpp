#include "binary/amd/code_object.h"

#define MSGPACK_NO_BOOST
#include <msgpack/object.hpp>
#include <msgpack/unpack.hpp>

#include <span>

#include "binary/dwarf_declaration.h"
#include "binary/function_index.h"
#include "binary/opencl/source.h"
#include "support/error.h"

namespace gputap::binary::amd {
namespace {

constexpr uint32_t metadata_note = 32;
constexpr std::string_view names_advice =
    "build with hipcc -g or -fhip-kernel-arg-name, or for OpenCL -cl-kernel-arg-info";

// A part of the metadata. What is missing or of another type reads as empty.
struct Node {
  msgpack::object value;

  Node operator[](std::string_view key) const {
    if (value.type != msgpack::type::MAP) return {};
    for (const msgpack::object_kv& entry : std::span(value.via.map.ptr, value.via.map.size)) {
      if (Node{entry.key}.text() == key) return {entry.val};
    }
    return {};
  }
  std::string_view text() const {
    if (value.type != msgpack::type::STR) return {};
    return {value.via.str.ptr, value.via.str.size};
  }
  uint32_t number() const {
    return value.type == msgpack::type::POSITIVE_INTEGER ? value.via.u64 : 0;
  }
  bool flag() const { return value.type == msgpack::type::BOOLEAN && value.via.boolean; }
  std::span<const msgpack::object> items() const {
    if (value.type != msgpack::type::ARRAY) return {};
    return {value.via.array.ptr, value.via.array.size};
  }
};

msgpack::object_handle parse(std::string_view note) {
  constexpr size_t max_depth = 16;
  constexpr size_t max_keys = 1024;
  const size_t size = note.size();
  const size_t max_items = std::min<size_t>(size, 1 << 20);  // Room for them is taken at once.
  try {
    return msgpack::unpack(note.data(), note.size(), nullptr, nullptr,
                           {max_items, max_keys, size, size, size, max_depth});
  } catch (const msgpack::unpack_error& error) {
    throw Error("bad code object metadata ({})", error.what());
  }
}

Parameter parameter_of(const Node& argument) {
  const uint64_t size = argument[".size"].number();
  const std::string_view kind = argument[".value_kind"].text();
  const std::string_view type_name = argument[".type_name"].text();  // Only OpenCL gives it.
  Type type = opencl_builtin_type(type_name).value_or(Type{.name = std::string(type_name)});
  if (kind == "global_buffer") type.kind = Type::Kind::pointer;
  if (argument[".is_const"].flag() && !type_name.empty()) type.name.insert(0, "const ");
  if (kind == "dynamic_shared_pointer") type = {.name = "__local " + type.name};

  if (type.size != size && type.kind != Type::Kind::pointer) type = {.name = type.name};
  type.size = size;
  return {std::string(argument[".name"].text()), type, argument[".offset"].number(), size};
}

Kernel kernel_of(const Node& entry, std::string_view target) {
  Kernel kernel{
      .symbol = std::string(entry[".name"].text()),
      .targets = {std::string(target.substr(std::min(target.find("gfx"), target.size())))},
      .registers = entry[".vgpr_count"].number(),
      .shared_bytes = entry[".group_segment_fixed_size"].number()};
  if (kernel.targets[0].empty()) kernel.targets = {"amdgcn"};
  std::vector<Parameter> named;
  for (const msgpack::object& argument : entry[".args"].items()) {
    if (Node{argument}[".value_kind"].text().starts_with("hidden_")) continue;
    kernel.parameters.push_back(parameter_of({argument}));
    named.push_back({.name = std::exchange(kernel.parameters.back().name, "")});
  }
  take_names(kernel, named);
  return kernel;
}

void add_declarations(const ElfImage& code, std::vector<DeviceKernel>& kernels) {
  // The names in an unlinked object's DWARF are wrong until they are relocated.
  if (code.header().e_type == ET_REL || code.section(".debug_info") == nullptr) return;
  const DebugInfo debug(code);
  FunctionIndex functions(debug);
  std::unordered_map<std::string_view, uint64_t> addresses;
  for (const ElfImage::Symbol& symbol : code.symbols()) addresses[symbol.name] = symbol.st_value;
  for (DeviceKernel& found : kernels) {
    const uint64_t address = addresses[found.kernel.symbol];
    if (const Dwarf_Die* function = functions.function_at(address)) {
      found.declaration = dwarf_declaration(*function);
    }
    SourceLocation& location = found.declaration.location;
    if (location.line == 0 || location.file.empty()) location = functions.first_line_at(address);
  }
}

}  // namespace

std::vector<DeviceKernel> code_object_kernels(const ElfImage& code) {
  const std::vector<std::string_view> notes = code.notes("AMDGPU", metadata_note);
  if (notes.empty() && code.header().e_ident[EI_ABIVERSION] == 0) {
    throw Error("a code object is older than version 3");
  }
  std::vector<DeviceKernel> kernels;
  for (const std::string_view note : notes) {
    const msgpack::object_handle handle = parse(note);
    const Node metadata{handle.get()};
    for (const msgpack::object& entry : metadata["amdhsa.kernels"].items()) {
      kernels.push_back({.kernel = kernel_of({entry}, metadata["amdhsa.target"].text()),
                         .names_advice = names_advice});
    }
  }
  add_declarations(code, kernels);
  return kernels;
}

}  // namespace gputap::binary::amd
