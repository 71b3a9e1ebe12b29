// What was seen of a launch's buffers, before and after it ran.
#pragma once

#include <map>
#include <memory>

#include "model/elements.h"

namespace gputap::model {

struct BufferState : wire::Snapshot {
  std::string head;
};

// Whether a transfer has given memory its contents. Each entry holds up to the next offset.
enum class Initialized : uint8_t { no, maybe, yes };
using InitializedRanges = std::map<uint64_t, Initialized>;

struct Buffer {
  wire::Region region{};
  std::string detail;
  std::shared_ptr<const Pointer> pointer;  // Its name and type.
  Word argument = 0;                       // The handle or address that the kernel was given.
  BufferState before;
  std::optional<BufferState> after;  // Missing if the launch failed or never ended.
  // False where analysis has shown that `before` is only what the allocator left there.
  bool was_set = true;
  InitializedRanges initialized{};  // Of `before`. Analysis fills it in.

  bool changed() const { return after && after->digest != before.digest; }
  // Whether the summaries were made with the type that it is now read as.
  bool is_summarized() const {
    return pointer->element.is_known() && before.layout_id == pointer->element.layout().id();
  }
  uint64_t count() const { return region.size / pointer->element.size(); }
};

struct Remark : wire::Remark {
  std::shared_ptr<const Pointer> pointer;
  std::vector<wire::NanRun> runs;
};

struct LaunchData {
  std::vector<Buffer> buffers;
  bool is_whole = false;  // All its buffers were seen, before and after.
  bool is_for_replay = false;
  std::optional<wire::Skip> skipped;
  // gputap 1.0 recorded neither. `check` records only these of a launch that it finds clean.
  bool is_examined = false;
  std::vector<Remark> remarks;

  bool is_empty() const { return buffers.empty() && !is_whole && !skipped; }
};

// "it is part of a graph", for a sentence.
std::string_view skip_reason(wire::Skip skip);

class LaunchDataReader {
 public:
  explicit LaunchDataReader(const std::vector<std::string>& types) : choices_(types) {}

  LaunchData read(const DeviceWork& launch);
  const std::vector<std::shared_ptr<const Pointer>>& pointers(const Kernel& kernel);
  // Null unless the signature or the user says that there is one.
  std::shared_ptr<const Pointer> declared(const Kernel& kernel, uint32_t parameter,
                                          uint32_t position);

 private:
  std::shared_ptr<const Pointer> pointer_for(const Kernel& kernel, const wire::Region& region,
                                             std::string_view detail, Word layout_id);
  std::optional<binary::Type> found_type(const Element& element, Word layout_id) const;
  Element surround_element(const Kernel& kernel, const wire::Region& region, Word layout_id);
  void read_remarks(const Kernel& kernel, const Record& record, LaunchData& data);

  TypeChoices choices_;
  std::unordered_map<const Kernel*, std::vector<std::shared_ptr<const Pointer>>> pointers_;
};

}  // namespace gputap::model
