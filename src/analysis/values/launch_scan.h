// The NaNs and infinities in the buffers of one launch.
#pragma once

#include "analysis/values/first_nan.h"
#include "trace/contents.h"

namespace gputap::analysis {

// "out", "*rows" for what the pointers in `rows` lead to, or a variable's name.
std::string memory_name(const model::Kernel& kernel, const wire::Region& region,
                        const model::Pointer& pointer, model::LaunchDataReader& reader);

class LaunchScan {
 public:
  struct Context {
    const trace::ProcessFiles& files;
    model::LaunchDataReader& reader;
    const Origins& origins;
    bool allows_infinity;
    std::optional<trace::ContentStore> store{};  // Opened on first use.
  };

  // Amends the launch's remarks with what its buffers show. They may be from before a type was
  // named, or from a version that made none.
  LaunchScan(Context& context, const model::DeviceWork& launch, model::LaunchData& data);

  struct Written {
    const model::Buffer& buffer;
    uint64_t position;
    NonFiniteValue value;
  };
  std::optional<Written> first_written(bool allows_infinity) const;
  void add_inputs(const Written& written, NanFinding& finding) const;

 private:
  struct Scanned {
    const model::Buffer* buffer;
    wire::NonFinite before;
    wire::NonFinite after;
    wire::NonFinite fresh;
  };

  std::optional<Scanned> scan_contents(const model::Buffer& buffer,
                                       const wire::Layout& layout) const;
  std::optional<Scanned> scan(const model::Buffer& buffer) const;
  bool needs_type(const model::Buffer& buffer, bool is_scanned) const;
  bool may_hide_input(const model::Buffer& buffer) const;
  void add_scalar_inputs(NanFinding& finding) const;
  std::string name_of(const model::Buffer& buffer) const;

  Context& context_;
  const model::DeviceWork& launch_;
  const model::LaunchData& data_;
  std::vector<Scanned> scans_;
};

}  // namespace gputap::analysis
