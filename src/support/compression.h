#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace gputap {

// Appends one zstd frame that states its size.
void compress_into(std::string& out, std::string_view bytes, int level = 1);
// The same, for bytes with few repeats: it hardly looks for any, and so is several times as fast.
void compress_bytewise_into(std::string& out, std::string_view bytes);

// Unpacks into `out` by `attempt`, which returns false if `out` is too small. Data can claim any
// size, so room beyond what is usual is given only as it is filled. False if `claimed` is too
// small.
bool unpack_growing(std::string& out, size_t packed, size_t claimed,
                    const std::function<bool()>& attempt);

// Replaces `out` with the first frame of `frames`, and removes that frame from `frames`.
// Throws Error if the frame is damaged or holds more than `limit` bytes.
void decompress_frame(std::string_view& frames, std::string& out, size_t limit);

}  // namespace gputap
