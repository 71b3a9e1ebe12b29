// Reads for generated tracers.
#include "inject/core/writer.h"
#include "wire/tracer.h"

namespace gputap::inject {
namespace {

GputapBlob exported(BlobSource blob) { return {blob.data, blob.length}; }

}  // namespace

GPUTAP_EXPORT GputapBlob gputap_bytes(const void* data, size_t size) {
  return exported(checked_bytes(data, size));
}

GPUTAP_EXPORT GputapBlob gputap_text(const void* text) {
  return exported(checked_text(static_cast<const char*>(text)));
}

GPUTAP_EXPORT GputapBlob gputap_pairs(const void* list) { return exported(checked_pairs(list)); }

}  // namespace gputap::inject
