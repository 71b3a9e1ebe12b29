// The options with which `run --api` and `shim` name an API, and the tracers that `run` gets by
// them.
#pragma once

#include <filesystem>

#include "apigen/request.h"
#include "cli/verb.h"

namespace gputap::cli {

// -I, -D, --pkg-config, --functions, --skip and --overlay.
void add_header_options(std::vector<Option>& options, apigen::Request& request);

// With paths made absolute, so that it means the same in any directory.
apigen::Request anchored(apigen::Request request);

struct ApiOptions {
  std::vector<std::string> apis;
  apigen::Request common;

  void add_to(std::vector<Option>& options);
};

class Tracers {
 public:
  // Builds those that the cache lacks.
  Tracers(const ApiOptions& options, const std::filesystem::path& executable, bool quiet);

  const std::vector<std::filesystem::path>& libraries() const { return libraries_; }
  void describe_in(const std::filesystem::path& trace) const;

 private:
  struct Api {
    std::string given;
    std::string id;
    std::string name;
    std::string description;
  };
  void add(const std::string& given, const std::filesystem::path& library);
  void reject_overlaps() const;

  std::vector<std::filesystem::path> libraries_;
  std::vector<Api> apis_;
};

}  // namespace gputap::cli
