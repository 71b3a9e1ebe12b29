// Linked into a copy of the injected library, this lets tensors.py ask what an operator's end asks.
#include "inject/core/process.h"
#include "inject/values/tensor.h"

using namespace gputap;

struct Answer {
  int64_t skip;  // Negative if there is none.
  wire::Digest digest;
  wire::Summary summary;
  std::array<char, 64> head;
};

GPUTAP_EXPORT void scan_for_test(const inject::TensorView* tensor, bool is_on_device,
                                 inject::TensorDetail detail, Answer* answer) {
  const inject::TensorScan scan =
      (is_on_device ? inject::scan_device_tensor : inject::scan_host_tensor)(*tensor, detail);
  *answer = {scan.skipped ? static_cast<int64_t>(*scan.skipped) : -1, scan.digest, scan.summary,
             scan.head};
}
