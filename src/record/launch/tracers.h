// The generated libraries that trace the APIs given to `run --api`.
#pragma once

#include <filesystem>

#include "apigen/request.h"

namespace gputap::record {

struct ApiRequest {
  std::vector<std::string> apis;
  apigen::Request common;
};

class Tracers {
 public:
  // Builds those that the cache lacks.
  Tracers(const ApiRequest& options, const std::filesystem::path& executable, bool quiet);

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

}  // namespace gputap::record
