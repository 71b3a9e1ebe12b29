#include "model/cpu_samples.h"

#include <fcntl.h>

#include "binary/demangle.h"
#include "binary/symbol_table.h"
#include "model/adapters/adapter.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/clock.h"

namespace gputap::model {
namespace {

constexpr size_t instruction_bytes = 16;

template <typename Value>
std::vector<Value> array_in(std::string_view bytes) {
  const trace::Blob blob{bytes};
  std::vector<Value> values(blob.count<Value>());
  for (size_t i = 0; i < values.size(); ++i) values[i] = blob.at<Value>(i);
  return values;
}

std::string_view take(std::string_view& text, size_t size) {
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_field(std::string_view& text) {
  const std::string_view field = take(text, text.find('\0'));
  take(text, 1);
  return field;
}

uint64_t take_number(std::string_view& text) {
  return parse_number<uint64_t>(take_field(text)).value_or(0);
}

std::string_view bytes_at(const binary::ElfImage& image, uint64_t address) {
  for (const binary::ElfImage::Section& section : image.sections()) {
    if ((section.sh_flags & SHF_EXECINSTR) != 0 && address - section.sh_addr < section.bytes.size())
      return section.bytes.substr(address - section.sh_addr, instruction_bytes);
  }
  return {};
}

// For each address: itself, the counts of bytes and frames, the bytes, and each frame's three
// fields.
std::string describe(const CpuSamples::Module& module, const std::filesystem::path& path) try {
  const MappedFile file(path);
  const binary::ElfImage image(file.bytes());
  if (image.build_id() != module.build_id) return "";
  // Unpacking the C library's DWARF would cost each process more than all its sampling.
  std::optional<binary::SymbolTable> symbols;
  std::optional<binary::Symbolizer> symbolizer;
  if (module.is_runtime()) {
    symbols.emplace(path, image);
  } else {
    symbolizer.emplace(path, "");
  }
  std::string note;
  for (const auto& [address, code] : module.code) {
    const std::vector<binary::SourceFrame> frames =
        symbolizer ? symbolizer->frames(address)
                   : std::vector{binary::SourceFrame{
                         binary::demangled_name(symbols->function_at(address))}};
    const std::string_view bytes = bytes_at(image, address);
    note += fmt::format("{1}{0}{2}{0}{3}{0}{4}", '\0', address, bytes.size(), frames.size(), bytes);
    for (const binary::SourceFrame& frame : frames)
      note += fmt::format("{1}{0}{2}{0}{3}{0}", '\0', frame.function, frame.file, frame.line);
  }
  return note;
} catch (const Error&) {
  return "";  // The file has gone or changed, which leaves its name.
}

}  // namespace

bool CpuSamples::Module::is_runtime() const {
  return any_matches({"*/libc.so*", "*/libm.so*", "*/libstdc++*", "*/ld-linux*", "[vdso]"}, path);
}

CpuSamples::CpuSamples(const trace::ProcessFiles& files, int64_t start_ns) : start_ns_(start_ns) {
  const std::filesystem::path path = files.with(trace::samples_extension);
  if (!std::filesystem::is_regular_file(path)) return;
  file_ = File(path, O_RDONLY);
  trace::Scan scan;
  trace::NoteReader reader;
  uint64_t end = 0;
  bool is_whole = true;
  trace::scan_chunks(file_, scan, [&](const trace::Chunk& chunk) {
    is_whole = add_note(chunk, reader) && chunk.offset == std::exchange(end, scan.end) && is_whole;
  });
  if (!is_whole || scan.trailing_bytes != 0)
    notices_.push_back(
        fmt::format("{} is damaged, so some CPU samples are missing", path.filename().string()));
  for (const trace::StackFrame& frame : frames_) modules_[frame.module].code[frame.address];
}

std::optional<trace::Note> CpuSamples::read_note(const trace::Chunk& chunk,
                                                 trace::NoteReader& reader) const {
  std::string payload;
  return trace::read_payload(file_, chunk, payload) ? reader.unpack(payload) : std::nullopt;
}

bool CpuSamples::add_note(const trace::Chunk& chunk, trace::NoteReader& reader) {
  std::optional<trace::Note> note = read_note(chunk, reader);
  if (!note) return false;
  auto& [key, value] = *note;
  if (key == trace::batch_key) {
    batches_.push_back(chunk);
  } else if (key == trace::frames_key) {
    for (const trace::StackFrame& frame : array_in<trace::StackFrame>(value)) {
      // Frames that damage has taken stay unknown. Each had at least a byte of the file.
      if (frame.parent >= frame.id || frame.id > frames_.size() + file_.size()) return false;
      frames_.resize(std::max<size_t>(frames_.size(), frame.id + size_t{1}));
      frames_[frame.id] = frame;
    }
  } else if (key == trace::module_key) {
    std::string_view rest = value;
    Module& module = modules_[take_number(rest)];
    module.path = take_field(rest);
    module.build_id = rest;
  } else if (key == trace::python_key) {
    std::string_view rest = value;
    Module& module = modules_[take_number(rest)];
    const uint64_t address = take_number(rest);
    if (!module.python) module.python.emplace(module.path);
    module.code[address].source = {
        {std::string(rest), module.path, static_cast<uint32_t>(address)}};
  } else if (key == trace::usage_key) {
    for (const trace::Usage& point : array_in<trace::Usage>(value))
      usage_.push_back({trace::bounded_ns(point.ns - start_ns_), trace::bounded_ns(point.cpu_ns),
                        point.memory_bytes});
  } else if (key == trace::period_key) {
    period_ns_ = parse_number<uint32_t>(value).value_or(0);
  } else if (key == trace::notice_key) {
    notices_.push_back(value);
  } else {
    notes_[key] = std::move(value);
  }
  return true;
}

std::vector<trace::Sample> CpuSamples::batch(size_t index) const {
  trace::NoteReader reader;
  const std::optional<trace::Note> note = read_note(batches_[index], reader);
  if (!note) return {};
  std::vector<trace::Sample> samples = array_in<trace::Sample>(note->value);
  for (trace::Sample& sample : samples) {
    sample.ns = trace::bounded_ns(sample.ns - start_ns_);
    if (sample.frame >= frames_.size()) sample.frame = 0;
  }
  return samples;
}

std::vector<uint64_t> CpuSamples::count_hits() const {
  std::vector<uint64_t> hits(frames_.size());
  for (size_t i = 0; i < batches_.size(); ++i) {
    for (const trace::Sample& sample : batch(i)) ++hits[sample.frame];
  }
  return hits;
}

void CpuSamples::name_code(uint64_t id, const std::filesystem::path& file, Notes notes) {
  Module& module = modules_[id];
  module.is_named = true;
  std::string_view note = notes.get(fmt::format("code {}", id), [&] {
    return file.is_absolute() && !module.python ? describe(module, file) : "";
  });
  while (!note.empty()) {
    Code& code = module.code[take_number(note)];
    const uint64_t size = take_number(note), count = take_number(note);
    code.bytes = take(note, size);
    while (code.source.size() < count && !note.empty()) {
      std::string_view function = take_field(note);
      for (const Adapter& adapter : adapters()) {
        if (adapter.kernel_of_function != nullptr) function = adapter.kernel_of_function(function);
      }
      code.source.push_back({std::string(function), std::string(take_field(note)),
                             static_cast<uint32_t>(take_number(note))});
    }
  }
  const std::string name = module.path.substr(module.path.rfind('/') + 1);
  for (auto& [address, code] : module.code) {
    if (code.source.empty()) code.source.emplace_back();
    for (binary::SourceFrame& frame : code.source) {
      if (frame.function.empty()) frame.function = name.starts_with('[') ? name : '[' + name + ']';
    }
  }
}

const CpuSamples::Code& CpuSamples::code_at(uint32_t frame) {
  const trace::StackFrame& place = frames_[frame];
  Module& module = modules_[place.module];
  if (!module.is_named) name_code(place.module, module.path, notes());
  return module.code.at(place.address);
}

std::optional<std::string> CpuSamples::python_name(uint32_t frame) {
  if (!module_of(frame).python) return std::nullopt;
  const binary::SourceFrame& source = code_at(frame).source.back();
  return fmt::format("{} ({}:{})", source.function, source.file.substr(source.file.rfind('/') + 1),
                     source.line);
}

std::string CpuSamples::responsible_for(uint32_t leaf) {
  std::vector<uint32_t> native, python;
  std::vector<PythonFunction> stack;
  for (uint32_t frame = leaf; frame != 0; frame = frames_[frame].parent) {
    const Module& module = module_of(frame);
    if (module.python) {
      python.push_back(frame);
      stack.push_back({&*module.python, code_at(frame).source.back().function});
    } else if (!module.is_runtime()) {  // Time in memcpy or sin is the doing of its caller.
      native.push_back(frame);
    }
  }
  if (!python.empty()) {
    std::erase_if(native, [&](uint32_t frame) {
      return code_at(frame).source.back().file.empty() ||
             is_installed_library(module_of(frame).path, stack);
    });
    if (native.empty()) return python_name(python[own_python_frame(stack)]).value_or("");
  }
  return code_at(native.empty() ? leaf : native[0]).source.back().function;
}

void CpuSamples::write_notes(const std::map<uint64_t, std::filesystem::path>& stand_ins,
                             const Notes::Keep& keep) {
  Notes kept(notes_, keep);
  for (const auto& [id, module] : modules_) {
    std::error_code ignored;
    const bool has_gone = stand_ins.contains(id) &&
                          !std::filesystem::equivalent(module.path, stand_ins.at(id), ignored);
    name_code(id, has_gone ? stand_ins.at(id) : std::filesystem::path(module.path), kept);
  }
  const std::vector<uint64_t> hits = count_hits();
  for (uint32_t frame = 0; frame < hits.size(); ++frame) {
    for (const binary::SourceFrame& source : code_at(frame).source) {
      if (hits[frame] != 0 && !source.file.empty()) source_note(kept, source.file);
    }
  }
}

}  // namespace gputap::model
