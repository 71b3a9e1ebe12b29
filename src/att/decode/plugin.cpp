#include "att/decode/plugin.h"

#include <dlfcn.h>

#include <algorithm>
#include <exception>

#include "att/decode/plugin_interface.h"
#include "support/error.h"
#include "support/text.h"

namespace gputap::att {
namespace {

// One parse: it feeds the library and translates what comes back.
class PluginParse {
 public:
  PluginParse(std::string_view stream, Code& code, const WaveHandler& handler)
      : unread_(stream), code_(code), handler_(handler) {}

  template <typename... Engine>
  StreamResult run(void* parse_data, plugin::Describe* describe_status) {
    auto* parse = reinterpret_cast<plugin::Parse<Engine...>*>(parse_data);
    const int status = parse(on_data<Engine...>, on_records<Engine...>, on_instruction, this);
    if (failure_) std::rethrow_exception(failure_);
    if (status == plugin::success) return std::move(result_);
    const char* text = describe_status(status);
    throw Error("AMD's decoder failed with status {}: {}", status, text != nullptr ? text : "");
  }

 private:
  // The whole stream goes at once, because each buffer is taken for a new trace.
  template <typename... Engine>
  static uint64_t on_data(Engine*... engine, const char** buffer, uint64_t* size, void* user) {
    ((*engine = 0), ...);
    const std::string_view stream = std::exchange(static_cast<PluginParse*>(user)->unread_, {});
    *buffer = stream.data();
    return *size = stream.size();
  }

  template <typename... Engine>
  static int on_records(int type, Engine... /*engine*/, void* records, uint64_t count, void* user) {
    return guarded(user, [&](PluginParse& self) { return self.add_records(type, records, count); });
  }

  static int on_instruction(char* text, uint64_t* size, uint64_t* text_size, plugin::Address place,
                            void* user) {
    return guarded(user, [&](PluginParse& self) {
      const OpId id = self.code_.at({place.code_object, place.address});
      if (id == no_op) return plugin::invalid_argument;
      const Code::Op& op = self.code_[id];
      if (std::exchange(*text_size, op.text.size()) < op.text.size()) {
        return plugin::out_of_resources;
      }
      std::ranges::copy(op.text, text);
      *size = op.size;
      return plugin::success;
    });
  }

  // No exception may pass through the library.
  template <typename Body>
  static int guarded(void* user, Body body) {
    PluginParse& self = *static_cast<PluginParse*>(user);
    try {
      if (!self.failure_) return body(self);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return plugin::error;
  }

  plugin::Status add_records(int type, const void* records, uint64_t count) {
    const auto each = [&]<typename Record>(void (PluginParse::*add)(const Record&)) {
      for (const Record& record : std::span(static_cast<const Record*>(records), count)) {
        (this->*add)(record);
      }
    };
    if (type == plugin::generation) {
      result_.generation = reinterpret_cast<uintptr_t>(records);
      code_.set_generation(result_.generation);
    }
    if (type == plugin::occupancy) each(&PluginParse::add_occupancy);
    if (type == plugin::counters) each(&PluginParse::add_counters);
    if (type == plugin::waves) each(&PluginParse::add_wave);
    if (type == plugin::notices) each(&PluginParse::add_notice);
    return plugin::success;
  }

  void add_occupancy(const plugin::OccupancyRecord& record) {
    result_.occupancy.push_back({static_cast<int64_t>(record.time),
                                 {record.cu, record.simd, record.slot},
                                 (record.flags & 1) != 0,
                                 {record.entry.code_object, record.entry.address}});
  }

  void add_counters(const plugin::CounterRecord& record) {
    result_.counters.push_back({record.time, std::to_array(record.values), record.cu, record.bank});
  }

  void add_notice(const plugin::Notice& notice) {
    result_.lost_data |= notice == plugin::data_lost;
    result_.is_cut |= notice == plugin::wave_incomplete;
  }

  void add_wave(const plugin::WaveRecord& record) {
    wave_.place = {record.cu, record.simd, record.slot};
    wave_.begin = record.begin;
    wave_.end = record.end;
    wave_.steps.clear();
    wave_.timeline.clear();
    for (const auto& step : std::span(record.instructions, record.instruction_count)) {
      wave_.steps.push_back({step.time, static_cast<uint32_t>(std::max(step.duration, 0)),
                             step.stall, code_.at({step.place.code_object, step.place.address}),
                             static_cast<Category>(step.category)});
    }
    for (const plugin::StateRecord& span : std::span(record.states, record.state_count)) {
      wave_.timeline.push_back({static_cast<WaveState>(span.type), span.duration});
    }
    handler_(wave_, 0);
  }

  std::string_view unread_;
  Code& code_;
  const WaveHandler& handler_;
  Wave wave_;
  StreamResult result_;
  std::exception_ptr failure_;
};

// Returns nothing, and adds to `missing`, if the library lacks one of the interface's functions.
template <typename... Engine>
Decoder decoder_in(void* library, const std::string& prefix, std::string& missing) {
  for (const char* name : {"parse_data", "get_status_string", "get_info_string"}) {
    if (dlsym(library, (prefix + name).c_str()) != nullptr) continue;
    missing += (missing.empty() ? "" : " and ") + prefix + name;
    return {};
  }
  void* parse = dlsym(library, (prefix + "parse_data").c_str());
  auto* describe =
      reinterpret_cast<plugin::Describe*>(dlsym(library, (prefix + "get_status_string").c_str()));
  return [=](std::string_view stream, Code& code, const WaveHandler& handler) {
    if (stream.empty()) return StreamResult{.is_cut = true};
    return PluginParse(stream, code, handler).run<Engine...>(parse, describe);
  };
}

}  // namespace

std::vector<std::filesystem::path> plugin_candidates(std::string_view directories) {
  std::vector<std::filesystem::path> files;
  for (const std::string_view part : split(directories, ':')) {
    if (part.empty()) continue;
    for (const char* name : {"librocprof-trace-decoder.so", "libatt_decoder_trace.so"}) {
      files.push_back(std::filesystem::path(part) / name);
    }
  }
  return files;
}

Decoder load_plugin(std::span<const std::filesystem::path> candidates) {
  std::vector<std::string> failures;
  for (const std::filesystem::path& candidate : candidates) {
    // Without a slash, the loader would search the system's folders.
    const std::filesystem::path file = std::filesystem::absolute(candidate);
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      const std::string_view cause = dlerror();
      failures.push_back(cause.starts_with(file.native())
                             ? std::string(cause)
                             : fmt::format("{}: {}", file.string(), cause));
      continue;
    }
    std::string missing;
    if (Decoder released = decoder_in<>(library, "rocprof_trace_decoder_", missing))
      return released;
    if (Decoder early = decoder_in<int>(library, "rocprofiler_att_decoder_", missing)) return early;
    failures.push_back(fmt::format("{}: it lacks {}", file.string(), missing));
    dlclose(library);
  }
  for (const std::string& failure : failures) notify("tried " + failure);
  throw Error(
      "cannot load AMD's decoder; name it with --decoder FILE, or leave out that option and "
      "ROCPROF_ATT_LIBRARY_PATH to use the built-in one.");
}

}  // namespace gputap::att
