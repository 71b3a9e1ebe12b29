// Summaries of a tensor's own elements, outside any launch. The same elements in the same order
// give the same result wherever they lie, and the digest is that of a buffer which holds just them.
#pragma once

#include <optional>

#include "inject/values/shape.h"
#include "wire/values.h"

namespace gputap::inject {

struct TensorView {
  const void* address;  // Of the first element.
  wire::Scalar scalar;
  uint32_t scalars_per_element = 1;  // Two for a complex number.
  Shape shape{};                     // Of rank zero, it is one element.

  Word element_bytes() const { return size_of(scalar) * scalars_per_element; }
  Rows rows() const { return Rows::in_order(shape, element_bytes()); }
};

enum class TensorDetail {
  summary,
  digest,    // And the summary.
  contents,  // They go to the recorder too, under the digest.
};

struct TensorScan {
  std::optional<wire::Skip> skipped;  // If so, the rest means nothing.
  wire::Digest digest{};
  wire::Summary summary{};      // A position is an element's index times its size.
  std::array<char, 64> head{};  // The first elements.
};

TensorScan scan_host_tensor(const TensorView& tensor, TensorDetail detail);

// For CUDA's or HIP's memory. It first waits for the work that the device has been given, but for
// no collective. It gives Skip::collective if this thread's last work is one that has not ended,
// and Skip::in_graph while any stream is being captured.
TensorScan scan_device_tensor(const TensorView& tensor, TensorDetail detail);

class ScanQueue;
struct Source;
// `extent` is all that the tensor spans. Nothing if the device fails.
std::optional<TensorScan> scan_tensor_on(ScanQueue& queue, Source extent, const TensorView& tensor,
                                         TensorDetail detail);

// An API offers its function with the first work that it gives a device.
using TensorScanner = TensorScan (*)(const TensorView& tensor, TensorDetail detail);
void scan_device_tensors_with(TensorScanner scanner);

}  // namespace gputap::inject
