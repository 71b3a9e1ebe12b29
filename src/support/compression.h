#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gputap {

// Appends one zstd frame that states its size.
void compress_into(std::string& out, std::string_view bytes, int level = 1);
// The same, for bytes with few repeats: it hardly looks for any, and so is several times as fast.
void compress_bytewise_into(std::string& out, std::string_view bytes);

// Replaces `out` with the first frame of `frames`, and removes that frame from `frames`.
// Throws Error if the frame is damaged or holds more than `limit` bytes.
void decompress_frame(std::string_view& frames, std::string& out, size_t limit);

}  // namespace gputap
