// Thread-trace streams, decoded against a real kernel. The first byte says for which GPU.
#include "att/decode/decoder.h"
#include "att/profiler.h"
#include "target.h"

void gputap::fuzz::read_input(std::string_view input) {
  const auto code_for = [](const char* gpu) {
    return att::Code({{1, program_path().parent_path() / gpu}}, {});
  };
  // They are kept, since disassembling takes a helper program.
  static std::array codes{code_for("gfx90a"), code_for("gfx1100"), code_for("gfx1200")};
  att::Code& code = codes[take<uint8_t>(input) % codes.size()];
  att::Waits waits;
  att::Profiler profiler(code);
  att::decode_stream(input, code, [&](const att::Wave& wave, uint64_t /*bytes_read*/) {
    waits.analyze(wave, code);
    profiler.add(wave, waits);
  });
  profiler.profile();
  code.take_problems();
}
