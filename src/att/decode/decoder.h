#pragma once

#include <string_view>

#include "att/code.h"
#include "att/wave.h"

namespace gputap::att {

// Decodes one shader engine's stream, and hands over each traced wave soon after it ends.
// Throws Error, whose text does not name the file, if the stream cannot be decoded.
using Decoder =
    std::function<StreamResult(std::string_view stream, Code& code, const WaveHandler& handler)>;

// The built-in decoder, for gfx9, gfx11 and gfx12. docs/att-tokens.md has its rules.
StreamResult decode_stream(std::string_view stream, Code& code, const WaveHandler& handler);

StreamResult decode_gfx9(std::string_view stream, Code& code, const WaveHandler& handler);
StreamResult decode_rdna(std::string_view stream, int generation, Code& code,
                         const WaveHandler& handler);

}  // namespace gputap::att
