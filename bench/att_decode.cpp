// Times the built-in thread-trace decoder alone, for att.py: from tokens to waves whose
// instructions are known, with nothing written.
// Usage: att_decode STREAM CODE_OBJECT ID [LOAD_BASE]. Prints seconds and instructions.

#include <fmt/core.h>

#include <chrono>
#include <string>

#include "att/decode/decoder.h"
#include "support/file.h"

int main(int argc, char** argv) {
  using namespace gputap;
  if (argc < 4) return 2;
  const uint64_t id = std::stoull(argv[3]);
  att::LoadBases bases;
  if (argc > 4) bases[id] = std::stoull(argv[4], nullptr, 0);
  att::Code code({{id, argv[2]}}, bases);
  const std::string stream = read_file(argv[1]);

  uint64_t instructions = 0;
  const auto count = [&](const att::Wave& wave, uint64_t /*bytes_read*/) {
    instructions += wave.steps.size();
  };
  att::decode_stream(stream, code, [](auto&&...) {});  // This one disassembles.
  const auto start = std::chrono::steady_clock::now();
  att::decode_stream(stream, code, count);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print("{} {}\n", time.count(), instructions);
  return 0;
}
