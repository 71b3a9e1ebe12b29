#include "att/conversion.h"

#include <optional>
#include <set>

#include "att/output/wave_files.h"
#include "support/error.h"
#include "support/file.h"
#include "support/progress.h"
#include "support/text.h"

namespace gputap::att {
namespace {

namespace fs = std::filesystem;

struct DispatchPaths {
  fs::path folder;
  fs::path csv;

  DispatchPaths(const fs::path& parent, DispatchId id)
      : folder(parent / fmt::format("ui_output_agent_{}_dispatch_{}", id.agent, id.dispatch)),
        csv(parent / fmt::format("stats_{}.csv", folder.filename().string())) {}
};

void refuse_to_overwrite(const TracedProcess& process, const ConversionOptions& options) {
  const auto refuse = [](const fs::path& path) {
    throw Error("{} is in the way, and is left as it is; choose another folder with -o",
                path.string());
  };
  std::error_code ignored;
  fs::path parent = options.output;
  for (const fs::path& part : process.folder) {
    parent /= part;
    if (fs::is_symlink(parent, ignored)) refuse(parent);
  }
  for (const auto& [id, streams] : process.dispatches) {
    const DispatchPaths paths(parent, id);
    const auto exists = [&](const fs::path& path) {
      return fs::exists(fs::symlink_status(path, ignored));
    };
    if (options.writes_csv && exists(paths.csv)) refuse(paths.csv);
    if (options.writes_json && exists(paths.folder)) refuse(paths.folder);
  }
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw SystemError("create", folder, error.value());
}

uint64_t size_of(const fs::path& stream) {
  std::error_code error;
  const uint64_t size = fs::file_size(stream, error);
  return error ? 0 : size;
}

class Converter {
 public:
  Converter(const ConversionOptions& options, uint64_t total_bytes)
      : options_(options), progress_("decoding", total_bytes, size_text(total_bytes)) {}

  void add_process(const TracedProcess& process) {
    Code code(process.code_objects, options_.load_bases);
    result_.processes.push_back({process.folder});
    for (const auto& [id, streams] : process.dispatches) {
      add_dispatch(dispatch_name(process, id), streams,
                   DispatchPaths(options_.output / process.folder, id), code);
    }
  }

  ConversionResult finish() {
    if (!missing_sources_.empty()) {
      const size_t others = missing_sources_.size() - 1;
      progress_.notify(fmt::format(
          "found no source file to copy at {}{}; if the sources moved, use --source-map OLD=NEW",
          *missing_sources_.begin(), others > 0 ? fmt::format(" and {} more", others) : ""));
    }
    return std::move(result_);
  }

 private:
  void add_dispatch(const std::string& name, const EngineStreams& streams,
                    const DispatchPaths& paths, Code& code) {
    Profiler profiler(code);
    WaveFiles files(paths.folder);
    bool has_results = false;
    // A dispatch of which nothing can be decoded leaves nothing in the way of the next attempt.
    const auto prepare_output = [&] {
      if (std::exchange(has_results, true)) return;
      make_folder(options_.writes_json ? paths.folder : paths.folder.parent_path());
    };
    for (const auto& [engine, file] : streams) {
      std::optional<StreamResult> stream =
          decode(file, code, [&, engine = engine](const Wave& wave, uint64_t bytes_read) {
            prepare_output();
            waits_.analyze(wave, code);
            profiler.add(wave, waits_);
            if (options_.writes_json) files.add_wave(engine, wave, waits_, profiler);
            progress_.update(done_bytes_ + bytes_read);
          });
      progress_.update(done_bytes_ += size_of(file));
      if (!stream) continue;
      prepare_output();
      if (options_.writes_json) files.add_stream(engine, std::move(*stream));
    }
    if (!has_results) return;
    report_gaps(name, profiler, code);
    const model::InstructionProfile profile = profiler.profile();
    if (options_.writes_csv) write_stats_csv(profile, paths.csv);
    if (options_.writes_json) {
      write_code_json(profile, paths.folder);
      for (std::string& file : write_snapshots(profile, options_.source_mappings, paths.folder)) {
        missing_sources_.insert(std::move(file));
      }
      files.finish(code);
    }
    model::merge(result_.processes.back().profile, profile);
    ++result_.written_dispatches;
  }

  // A stream that cannot be read spoils no other, but a failure to write ends the run.
  std::optional<StreamResult> decode(const fs::path& file, Code& code, const WaveHandler& handler) {
    bool is_writing = false;
    try {
      const MappedFile stream(file);
      StreamResult result =
          options_.decoder(stream.bytes(), code, [&](const Wave& wave, uint64_t bytes_read) {
            is_writing = true;
            handler(wave, bytes_read);
            is_writing = false;
          });
      if (result.lost_data) {
        progress_.notify(fmt::format(
            "{}: the GPU lost data while it traced, so the counts are too low; trace fewer SIMDs "
            "or counters",
            file.string()));
      }
      if (result.is_cut) {
        progress_.notify(fmt::format(
            "{} is cut short, and what it holds is kept; if the file is whole, trace again with a "
            "larger --att-buffer-size",
            file.string()));
      }
      return result;
    } catch (const Error& error) {
      if (is_writing) throw;
      progress_.notify(fmt::format("cannot decode {}: {}", file.string(), error.what()));
      ++result_.failed_streams;
      return std::nullopt;
    }
  }

  void report_gaps(const std::string& name, const Profiler& profiler, Code& code) {
    for (const std::string& problem : code.take_problems()) {
      progress_.notify(fmt::format("{}: {}", name, problem));
    }
    const uint64_t steps = profiler.matched_steps() + profiler.unmatched_steps();
    if (steps == 0) {
      progress_.notify(fmt::format(
          "{} has no instructions, because none ran on the traced compute unit; launch more "
          "workgroups, or trace another unit with --att-target-cu",
          name));
    } else if (profiler.unmatched_steps() > 0) {
      progress_.notify(fmt::format(
          "{}: {} of {} executed instructions match no code, and are left out of the statistics",
          name, count_text(profiler.unmatched_steps()), count_text(steps)));
    }
  }

  const ConversionOptions& options_;
  Progress progress_;
  uint64_t done_bytes_ = 0;
  Waits waits_;
  std::set<std::string> missing_sources_;
  ConversionResult result_;
};

}  // namespace

std::string dispatch_name(const TracedProcess& process, DispatchId id) {
  return fmt::format("dispatch {} of agent {}{}{}", id.dispatch, id.agent,
                     process.folder.empty() ? "" : " in ", process.folder.string());
}

ConversionResult convert(std::span<const TracedProcess> processes,
                         const ConversionOptions& options) {
  uint64_t total_bytes = 0;
  for (const TracedProcess& process : processes) {
    refuse_to_overwrite(process, options);
    for (const auto& [id, streams] : process.dispatches) {
      for (const auto& [engine, file] : streams) total_bytes += size_of(file);
    }
  }
  Converter converter(options, total_bytes);
  for (const TracedProcess& process : processes) converter.add_process(process);
  return converter.finish();
}

}  // namespace gputap::att
