#include "att/first_kernels.h"

#include "support/error.h"
#include "support/file.h"

namespace gputap::att {
namespace {

constexpr size_t stream_head_size = 64 << 10;

std::set<CodeAddress> entries_in(const std::filesystem::path& file, size_t size,
                                 const Decoder& decoder) {
  try {
    // Waves' starts need no disassembly, which would take the longest.
    Code none({}, {});
    const MappedFile stream(file);
    const StreamResult result =
        decoder(stream.bytes().substr(0, size), none, [](const Wave&, uint64_t) {});
    std::set<CodeAddress> entries;
    for (const OccupancyEvent& event : result.occupancy) {
      if (event.entry != CodeAddress{}) entries.insert(event.entry);
    }
    return entries;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::set<std::string> first_kernels(const EngineStreams& streams, Code& code,
                                    const Decoder& decoder) {
  std::set<CodeAddress> entries;
  for (const size_t size : {stream_head_size, 64 * stream_head_size}) {
    for (const auto& [engine, file] : streams) {
      if (entries.empty()) entries = entries_in(file, size, decoder);
    }
  }
  std::set<std::string> symbols;
  for (const CodeAddress entry : entries) symbols.insert(code.symbol_around(code.locate(entry)));
  symbols.erase("");
  return symbols;
}

}  // namespace gputap::att
