#include "att/conversion.h"

#include <optional>
#include <set>

#include "att/output/output_file.h"
#include "att/output/wave_files.h"
#include "att/problems.h"
#include "support/error.h"
#include "support/file.h"
#include "support/json.h"
#include "support/progress.h"
#include "support/text.h"

namespace gputap::att {
namespace {

namespace fs = std::filesystem;

struct DispatchPaths {
  fs::path folder;
  fs::path csv;

  DispatchPaths(const fs::path& parent, DispatchId id)
      : folder(parent / results_name(id)),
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

std::string source_problem(const std::set<std::string>& missing) {
  return fmt::format(
      "found no source file to copy at {}{}; if the sources moved, use --source-map OLD=NEW",
      *missing.begin(), missing.size() > 1 ? fmt::format(" and {} more", missing.size() - 1) : "");
}

// Files go by their names alone, so the result does not depend on how their folder was typed.
void write_problems(std::vector<std::string> problems, const EngineStreams& streams,
                    const CodeObjectFiles& objects, const fs::path& folder) {
  for (std::string& problem : problems) {
    for (const auto* files : {&streams, &objects}) {
      for (const auto& [number, file] : *files) {
        for (size_t at = 0; (at = problem.find(file.native(), at)) != std::string::npos; ++at)
          problem.replace(at, file.native().size(), file.filename());
      }
    }
  }
  if (!problems.empty())
    (OutputFile(folder / problems_file) << to_text(nlohmann::json(problems))).flush();
}

class Converter {
 public:
  Converter(const ConversionOptions& options, const Inputs& inputs, uint64_t total_bytes)
      : options_(options),
        inputs_(inputs),
        progress_("decoding", total_bytes, size_text(total_bytes)) {
    for (const std::string& problem : inputs.problems) say(problem);
  }

  void add_process(const TracedProcess& process) {
    Code code(process.code_objects, options_.load_bases);
    result_.processes.push_back({process.folder});
    said_of_code_.clear();
    for (const auto& [id, streams] : process.dispatches) {
      add_dispatch(process, id, streams, code);
    }
  }

  ConversionResult finish() {
    if (!missing_sources_.empty()) say(source_problem(missing_sources_));
    return std::move(result_);
  }

 private:
  void add_dispatch(const TracedProcess& process, DispatchId id, const EngineStreams& streams,
                    Code& code) {
    const DispatchPaths paths(options_.output / process.folder, id);
    dispatch_problems_ = inputs_.problems;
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
    report_gaps(dispatch_name(process, id), profiler, code);
    const model::InstructionProfile profile = profiler.profile();
    if (options_.writes_csv) write_stats_csv(profile, paths.csv);
    if (options_.writes_json) {
      write_code_json(profile, paths.folder);
      std::set<std::string> missing =
          write_snapshots(profile, options_.source_mappings, paths.folder);
      if (!missing.empty()) dispatch_problems_.push_back(source_problem(missing));
      missing_sources_.merge(missing);
      write_problems(dispatch_problems_, streams, process.code_objects, paths.folder);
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
        report_stream(fmt::format(
            "{}: the GPU lost data while it traced, so the counts are too low; trace fewer SIMDs "
            "or counters",
            file.string()));
      }
      if (result.is_cut) {
        report_stream(fmt::format(
            "{} is cut short, and what it holds is kept; if the file is whole, trace again with a "
            "larger --att-buffer-size",
            file.string()));
      }
      return result;
    } catch (const Error& error) {
      if (is_writing) throw;
      report_stream(fmt::format("cannot decode {}: {}", file.string(), error.what()));
      ++result_.failed_streams;
      return std::nullopt;
    }
  }

  void report_gaps(const std::string& name, const Profiler& profiler, Code& code) {
    // A missing code object concerns each dispatch that uses it, and is printed for the first.
    for (const std::string& problem : code.take_problems()) {
      dispatch_problems_.push_back(fmt::format("{}: {}", name, problem));
      if (said_of_code_.insert(problem).second) say(dispatch_problems_.back());
    }
    // This one is not stored, since the wave files show it.
    const uint64_t unmatched = profiler.unmatched_steps();
    if (const auto problem =
            instruction_problem(name, profiler.matched_steps() + unmatched, unmatched))
      say(*problem);
  }

  void report_stream(const std::string& problem) {
    dispatch_problems_.push_back(problem);
    say(problem);
  }

  void say(const std::string& problem) {
    if (options_.prints_problems) progress_.notify(problem);
    result_.problems.push_back(problem);
  }

  const ConversionOptions& options_;
  const Inputs& inputs_;
  Progress progress_;
  uint64_t done_bytes_ = 0;
  Waits waits_;
  std::vector<std::string> dispatch_problems_;
  std::set<std::string> said_of_code_;
  std::set<std::string> missing_sources_;
  ConversionResult result_;
};

}  // namespace

ConversionResult convert(const Inputs& inputs, const ConversionOptions& options) {
  uint64_t total_bytes = 0;
  for (const TracedProcess& process : inputs.processes) {
    refuse_to_overwrite(process, options);
    for (const auto& [id, streams] : process.dispatches) {
      for (const auto& [engine, file] : streams) total_bytes += size_of(file);
    }
  }
  Converter converter(options, inputs, total_bytes);
  for (const TracedProcess& process : inputs.processes) converter.add_process(process);
  return converter.finish();
}

}  // namespace gputap::att
