// Hands contents to the recorder, each distinct piece once.
#pragma once

#include "inject/core/containers.h"
#include "wire/values.h"

namespace gputap::inject {

bool is_piece_stored(const wire::Digest& digest);
void store_piece(const wire::Digest& digest, const void* bytes, size_t size);

// The digest of the whole, from those of its pieces. With `store`, the tree goes to the recorder.
wire::Digest root_digest(const Array<wire::Digest>& pieces, bool store);

}  // namespace gputap::inject
