#include "model/launch_data.h"

#include "binary/demangle.h"

namespace gputap::model {
namespace {

using wire::Region;

Element pixel_of(const wire::Image& image) {
  if (image.channels.scalar > wire::Scalar::f64) return Element();
  const binary::Type channel = scalar_type(image.channels.scalar);
  const binary::Type pixel{
      binary::Type::Kind::array, "", image.pixel_bytes, image.channels.count, {channel}};
  return Element(image.channels.count == 1 ? &channel : &pixel);
}

Word argument_for(const DeviceWork& launch, const Region& region) {
  if (region.kind == Region::Kind::address) return region.memory + region.offset;
  return region.parameter < launch.kernel->parameters().size()
             ? Blob{launch.argument(region.parameter).bytes}.at<Word>(0)
             : 0;
}

}  // namespace

std::string_view skip_reason(wire::Skip skip) {
  switch (skip) {
    case wire::Skip::device_busy: return "its queue could not be waited for";
    case wire::Skip::out_of_memory: return "there was no memory for its buffers";
    case wire::Skip::in_graph: return "it is part of a graph";
    default: return "its buffers could not be read";
  }
}

const std::vector<std::shared_ptr<const Pointer>>& LaunchDataReader::pointers(
    const Kernel& kernel) {
  const auto [entry, added] = pointers_.try_emplace(&kernel);
  if (added) {
    for (Pointer& pointer : pointers_of(kernel, choices_))
      entry->second.push_back(std::make_shared<Pointer>(std::move(pointer)));
  }
  return entry->second;
}

std::shared_ptr<const Pointer> LaunchDataReader::pointer_for(const Kernel& kernel,
                                                             const Region& region,
                                                             std::string_view detail) {
  if (region.kind == Region::Kind::address || region.kind == Region::Kind::buffer) {
    for (const auto& pointer : pointers(kernel)) {
      if (pointer->parameter == region.parameter && pointer->position == region.position)
        return pointer;
    }
  }
  Pointer pointer = undeclared_pointer(kernel, region.parameter, region.position, choices_);
  if (region.kind == Region::Kind::image)
    pointer.element = pixel_of(Blob{detail}.at<wire::Image>(0));
  if (!region.is_argument()) {
    const bool is_variable = region.kind == Region::Kind::variable;
    pointer = {.name = is_variable ? binary::demangled_name(detail) : "(other memory)",
               .element = Element()};
  }
  return std::make_shared<Pointer>(std::move(pointer));
}

LaunchData LaunchDataReader::read(const DeviceWork& launch) {
  LaunchData data;
  if (launch.call == nullptr) return data;
  size_t afters = 0;
  trace::for_each_record(launch.call->late, [&](const Record& record) {
    if (record.type == wire::inspected && record.word(1) == launch.launch) {
      data.is_whole = afters == data.buffers.size();
      data.is_for_replay = record.word(2) != 0;
    } else if (record.type == wire::skipped && record.word(1) == launch.launch) {
      data.skipped = static_cast<wire::Skip>(record.word(2));
    } else if (record.type == wire::snapshot) {
      trace::BlobReader blobs = record.blobs_after(1);
      const auto snapshot = blobs.next().at<wire::Snapshot>(0);
      if (snapshot.launch != launch.launch) return;
      BufferState state{snapshot, std::string(blobs.next().bytes)};
      const std::string detail(blobs.next().bytes);
      if (snapshot.is_after == 0) {
        data.is_whole = false;
        data.buffers.push_back({snapshot.region, detail,
                                pointer_for(*launch.kernel, snapshot.region, detail),
                                argument_for(launch, snapshot.region), std::move(state)});
      } else if (afters < data.buffers.size() &&
                 data.buffers[afters].region.size == snapshot.region.size) {
        data.buffers[afters++].after = std::move(state);
      }
    }
  });
  return data;
}

}  // namespace gputap::model
