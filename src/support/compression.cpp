#include "support/compression.h"

#include <zstd.h>

#include <memory>

#include "support/error.h"

namespace gputap {
namespace {

size_t checked(size_t result) {
  if (ZSTD_isError(result)) throw Error("bad compressed data ({})", ZSTD_getErrorName(result));
  return result;
}

}  // namespace

void compress_into(std::string& out, std::string_view bytes, int level) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  const size_t start = out.size();
  out.resize(start + ZSTD_compressBound(bytes.size()));
  out.resize(start + checked(ZSTD_compressCCtx(context.get(), &out[start], out.size() - start,
                                               bytes.data(), bytes.size(), level)));
}

void decompress_frame(std::string_view& frames, std::string& out, size_t limit) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  const size_t packed = checked(ZSTD_findFrameCompressedSize(frames.data(), frames.size()));
  const unsigned long long size = ZSTD_getFrameContentSize(frames.data(), packed);
  if (size > limit) throw Error("compressed data claims more than the limit of {} bytes", limit);
  out.resize(size);
  checked(ZSTD_decompressDCtx(context.get(), out.data(), size, frames.data(), packed));
  frames.remove_prefix(packed);
}

}  // namespace gputap
