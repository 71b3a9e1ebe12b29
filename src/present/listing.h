// Calls and launches, a line each, for `show` and `run --live`.
#pragma once

#include <memory>

#include "analysis/processes.h"
#include "model/launch_data.h"
#include "model/playback.h"

namespace gputap::present {

struct ListingStyle {
  bool json = false;
  bool times = false;
  bool whole_values = false;
  bool names_process = false;
  bool stacks = false;
  std::vector<std::string> types{};
};

// Turns one process's calls and launches into text.
class LineFormat {
 public:
  virtual ~LineFormat() = default;
  virtual void call(const model::Call& call) = 0;
  virtual void launch(const model::DeviceWork& launch, const model::LaunchData& data) = 0;
  // One that has a call is on that call's line.
  virtual void transfer_without_call(const model::DeviceWork& transfer) = 0;
  virtual void marker(const model::Marker& marker) = 0;
  virtual void operation(const model::Operator& op) = 0;
};

std::unique_ptr<LineFormat> text_format(model::Playback& playback, const ListingStyle& style,
                                        std::string& out);
std::unique_ptr<LineFormat> json_format(model::Playback& playback, std::string& out,
                                        bool stacks = false);

class Listing : public model::Observer {
 public:
  Listing(model::Playback& playback, const analysis::Filter& filter, const ListingStyle& style,
          std::FILE* stream);

  void on_call(const model::Call& call) override;
  void on_work(const model::DeviceWork& work) override;
  void on_marker(const model::Marker& marker) override;
  void on_operator(const model::Operator& op) override;
  void flush();
  bool is_empty() const { return lines_ == 0; }

 private:
  analysis::Selection selection_;
  model::LaunchDataReader data_;
  std::FILE* stream_;
  std::string out_;
  std::unique_ptr<LineFormat> format_;
  bool lists_inner_operators_;
  uint64_t lines_ = 0;
};

void list_part(const analysis::TracePart& part, ListingStyle style, std::FILE* stream);

}  // namespace gputap::present
