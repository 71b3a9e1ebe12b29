#include "support/compression.h"

#define ZSTD_STATIC_LINKING_ONLY  // For the name of one parameter.
#include <zstd.h>
#include <zstd_errors.h>

#include <memory>

#include "support/borrowed.h"
#include "support/error.h"

namespace gputap {
namespace {

size_t checked(size_t result) {
  if (ZSTD_isError(result)) throw Error("bad compressed data ({})", ZSTD_getErrorName(result));
  return result;
}

struct Compressor {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

void append_frame(std::string& out, std::string_view bytes, int level, ZSTD_paramSwitch_e huffman) {
  const Borrowed<Compressor> compressor;
  const auto& context = compressor->context;
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_literalCompressionMode, huffman);
  const size_t start = out.size();
  out.resize(start + ZSTD_compressBound(bytes.size()));
  out.resize(start + checked(ZSTD_compress2(context.get(), &out[start], out.size() - start,
                                            bytes.data(), bytes.size())));
}

}  // namespace

void compress_into(std::string& out, std::string_view bytes, int level) {
  append_frame(out, bytes, level, ZSTD_ps_auto);
}

void compress_bytewise_into(std::string& out, std::string_view bytes) {
  append_frame(out, bytes, -2000, ZSTD_ps_enable);
}

bool unpack_growing(std::string& out, size_t packed, size_t claimed,
                    const std::function<bool()>& attempt) {
  for (size_t room = std::max(out.capacity(), (size_t{64} << 10) + 16 * packed);; room *= 8) {
    out.resize(std::min(room, claimed));
    if (attempt()) return true;
    if (room >= claimed) return false;
  }
}

void decompress_frame(std::string_view& frames, std::string& out, size_t limit) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  const size_t packed = checked(ZSTD_findFrameCompressedSize(frames.data(), frames.size()));
  const unsigned long long size = ZSTD_getFrameContentSize(frames.data(), packed);
  if (size > limit) throw Error("compressed data claims more than the limit of {} bytes", limit);
  size_t result = 0;
  unpack_growing(out, packed, size, [&] {
    result = ZSTD_decompressDCtx(context.get(), out.data(), out.size(), frames.data(), packed);
    return ZSTD_getErrorCode(result) != ZSTD_error_dstSize_tooSmall;
  });
  checked(result);
  frames.remove_prefix(packed);
}

}  // namespace gputap
