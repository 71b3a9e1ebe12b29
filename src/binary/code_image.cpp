#include "binary/code_image.h"

#include <lz4.h>
#include <zlib.h>

#include <climits>

#include "binary/bytes.h"
#include "support/compression.h"

namespace gputap::binary {

std::string_view unpack(const CodeImage& image, std::string& buffer) {
  using enum CodeImage::Packing;
  if (image.packing == none) return image.bytes;
  if (image.unpacked_size > max_unpacked_bytes) {
    throw Error("device code claims {} bytes, over the limit of 4 GiB", image.unpacked_size);
  }
  std::string_view packed = image.bytes;
  if (image.packing == zstd) {
    decompress_frame(packed, buffer, image.unpacked_size);
    return buffer;
  }
  uLongf size = 0;
  const bool is_whole = unpack_growing(buffer, packed.size(), image.unpacked_size, [&] {
    size = buffer.size();
    if (image.packing == lz4) {
      const int room = std::min<size_t>(size, INT_MAX);
      size = LZ4_decompress_safe_partial(packed.data(), buffer.data(), packed.size(), room, room);
      return size != buffer.size() || size == image.unpacked_size;
    }
    const int status = uncompress(reinterpret_cast<Bytef*>(buffer.data()), &size,
                                  reinterpret_cast<const Bytef*>(packed.data()), packed.size());
    if (status != Z_OK && status != Z_BUF_ERROR) throw Error("bad compressed data");
    return status == Z_OK;
  });
  if (!is_whole || size != image.unpacked_size) throw Error("bad compressed data");
  return buffer;
}

}  // namespace gputap::binary
