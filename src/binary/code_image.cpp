#include "binary/code_image.h"

#include <lz4.h>
#include <zlib.h>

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
  constexpr uint64_t best_ratio = 1100;  // Neither LZ4 nor zlib packs any tighter.
  uLongf size = std::min(image.unpacked_size, packed.size() * best_ratio);
  buffer.resize(size);
  if (image.packing == lz4) {
    size = LZ4_decompress_safe(packed.data(), buffer.data(), packed.size(), size);
  } else if (uncompress(reinterpret_cast<Bytef*>(buffer.data()), &size,
                        reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK) {
    size = 0;
  }
  if (size != image.unpacked_size) throw Error("bad compressed data");
  return buffer;
}

}  // namespace gputap::binary
