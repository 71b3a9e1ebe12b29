// A trace as rows of a table, for CSV and SQLite alike.
#pragma once

#include "export/cell.h"
#include "export/exporter.h"

namespace gputap::exporting {

// clang-format off
inline constexpr auto column_names = std::to_array<std::string_view>({
    "type", "name", "start_ns", "end_ns", "duration_ns", "process", "pid", "rank", "thread", "call",
    "launch", "device", "queue", "bytes", "grid_x", "grid_y", "grid_z", "block_x", "block_y",
    "block_z", "offset_x", "offset_y", "offset_z", "shared_bytes", "result", "error", "site",
    "range_path", "args", "variant", "operator", "module"});
// clang-format on

// The columns that an event does not have are empty.
using Row = std::array<Cell, column_names.size()>;
enum class RowType { call, launch, transfer, range, mark, operation };

inline Cell unless_empty(std::string_view text) { return text.empty() ? Cell() : text; }

// Makes a row of each event. Processes and calls are numbered from 1 as they come.
class RowExporter : public Exporter {
 public:
  void begin_process(model::Playback& playback) override;
  void call(const model::Call& call, ChosenWork chosen) override;
  void work(const model::DeviceWork& work) override;
  void marker(const model::Marker& marker) override;
  void operation(const model::Operator& op) override;

 protected:
  virtual void add(RowType type, const Row& row) = 0;
  // After the row of a launch.
  virtual void add_details(const model::DeviceWork& /*launch*/) {}

  model::Playback& playback() const { return *playback_; }
  int64_t process_number() const { return processes_; }

 private:
  void begin_row(RowType type, std::string_view name, uint32_t thread, model::RangePath ranges);
  void begin_row(RowType type, std::string_view name, const model::Call& call);
  void set_origin(const model::Operator* op, model::Word site);
  void set_times(int64_t start, std::optional<int64_t> end);
  void set_launch(const model::DeviceWork& launch);
  template <typename Write>
  void set_arguments(Write write);

  model::Playback* playback_ = nullptr;
  std::optional<CellReader> cells_;
  int64_t processes_ = 0;
  int64_t calls_ = 0;
  Row row_;
  // What the row's cells refer to.
  std::string path_;
  std::string error_;
  std::string device_;
  std::string queue_;
  std::string arguments_;
};

}  // namespace gputap::exporting
