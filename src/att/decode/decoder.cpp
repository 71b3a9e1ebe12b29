#include "att/decode/decoder.h"

#include "att/decode/bits.h"
#include "support/error.h"

namespace gputap::att {

StreamResult decode_stream(std::string_view stream, Code& code, const WaveHandler& handler) {
  if (stream.size() < sizeof(uint64_t)) return {.is_cut = true};
  const uint64_t header = word_at(stream, 0);
  const uint64_t layout = bits(header, 7, 6);
  const uint64_t mark = bits(header, 0, 7);
  if (layout == 0 && (mark == 0 || mark == 0x11) && bits(header, 13, 3) >= 4) {
    return decode_gfx9(stream, code, handler);
  }
  if (layout == 0 || mark != 0x11) throw Error("it does not start as an AMD thread trace does");
  if (layout == 3 || layout == 4) {
    return decode_rdna(stream, layout == 3 ? 11 : 12, code, handler);
  }
  throw Error(
      "it comes from {}, and the built-in decoder reads gfx9, gfx11 and gfx12; load AMD's "
      "librocprof-trace-decoder.so with --decoder FILE or ROCPROF_ATT_LIBRARY_PATH",
      layout <= 2   ? "a gfx10 GPU"
      : layout == 5 ? "an MI400 (gfx1250) GPU"
                    : fmt::format("a newer GPU (token layout {})", layout));
}

}  // namespace gputap::att
