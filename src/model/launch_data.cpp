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

// A remark has only the id of an image's layout.
wire::Image image_with(Word layout_id) {
  for (const wire::Scalar scalar : {wire::Scalar::f16, wire::Scalar::f32}) {
    for (uint32_t count = 1; count <= 4; ++count) {
      const wire::Image image{.pixel_bytes = static_cast<uint32_t>(count * size_of(scalar)),
                              .channels = {0, count, scalar}};
      if (wire::Layout{image.pixel_bytes, {&image.channels, 1}}.id() == layout_id) return image;
    }
  }
  return {};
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
    case wire::Skip::native: return "it is a native kernel";
    case wire::Skip::collective: return "it is a collective, which cannot be waited for";
    case wire::Skip::fault: return "the device faulted while it ran";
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

std::shared_ptr<const Pointer> LaunchDataReader::declared(const Kernel& kernel, uint32_t parameter,
                                                          uint32_t position) {
  for (const auto& pointer : pointers(kernel)) {
    if (pointer->parameter == parameter && pointer->position == position) return pointer;
  }
  return nullptr;
}

// A tensor or a descriptor tells the traced process a type that no signature has.
std::optional<binary::Type> LaunchDataReader::found_type(const Element& element,
                                                         Word layout_id) const {
  const bool is_explained =
      layout_id == 0 || layout_id == element.layout().id() || choices_.has_guessed(layout_id);
  return element.is_guess && !is_explained ? plain_type(layout_id) : std::nullopt;
}

// It was read as the pointer that led to it, as something that this points to, or as the fallback.
Element LaunchDataReader::surround_element(const Kernel& kernel, const Region& region,
                                           Word layout_id) {
  const auto pointer =
      layout_id != 0 ? declared(kernel, region.parameter, region.position) : nullptr;
  if (pointer != nullptr) {
    for (const Element& pointee : pointer->pointees) {
      if (pointee.layout().id() == layout_id) return pointee;
    }
    if (pointer->element.layout().id() == layout_id) return pointer->element;
  }
  Element element(choices_.for_undeclared(kernel));
  element.is_guess = true;
  return element;
}

std::shared_ptr<const Pointer> LaunchDataReader::pointer_for(const Kernel& kernel,
                                                             const Region& region,
                                                             std::string_view detail,
                                                             Word layout_id) {
  const bool is_plain = region.kind == Region::Kind::address || region.kind == Region::Kind::buffer;
  auto known = is_plain ? declared(kernel, region.parameter, region.position) : nullptr;
  if (known != nullptr && !found_type(known->element, layout_id)) return known;
  Pointer pointer = known != nullptr
                        ? *known
                        : undeclared_pointer(kernel, region.parameter, region.position, choices_);
  if (region.kind == Region::Kind::image)
    pointer.element =
        pixel_of(detail.empty() ? image_with(layout_id) : Blob{detail}.at<wire::Image>(0));
  if (!region.is_argument()) {
    const bool is_variable = region.kind == Region::Kind::variable;
    pointer = {.name = is_variable ? binary::demangled_name(detail) : "(other memory)",
               .element = is_variable ? Element(choices_.for_undeclared(kernel))
                          : region.kind == Region::Kind::surround
                              ? surround_element(kernel, region, layout_id)
                              : Element()};
  }
  if (const auto type = found_type(pointer.element, layout_id)) pointer.element = Element(&*type);
  return std::make_shared<Pointer>(std::move(pointer));
}

void LaunchDataReader::read_remarks(const Kernel& kernel, const Record& record, LaunchData& data) {
  data.is_examined = true;
  trace::BlobReader blobs = record.blobs_after(2);
  const Blob remarks = blobs.next();
  const Blob runs = blobs.next();
  for (size_t i = 0, run = 0; i < remarks.count<wire::Remark>(); ++i) {
    Remark& remark = data.remarks.emplace_back(Remark{remarks.at<wire::Remark>(i)});
    remark.pointer = pointer_for(kernel, remark.region, "", remark.layout_id);
    while (remark.runs.size() < remark.run_count && run < runs.count<wire::NanRun>())
      remark.runs.push_back(runs.at<wire::NanRun>(run++));
  }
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
    } else if (record.type == wire::examined && record.word(1) == launch.launch) {
      read_remarks(*launch.kernel, record, data);
    } else if (record.type == wire::snapshot) {
      trace::BlobReader blobs = record.blobs_after(1);
      const auto snapshot = blobs.next().at<wire::Snapshot>(0);
      if (snapshot.launch != launch.launch) return;
      BufferState state{snapshot, std::string(blobs.next().bytes)};
      const std::string detail(blobs.next().bytes);
      if (snapshot.is_after == 0) {
        data.is_whole = false;
        data.buffers.push_back(
            {snapshot.region, detail,
             pointer_for(*launch.kernel, snapshot.region, detail, snapshot.layout_id),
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
