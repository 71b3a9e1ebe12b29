// A process's file is a series of chunks, each of which can be found and checked on its own.
#pragma once

#include <functional>
#include <string>

#include "support/file.h"
#include "trace/packing.h"
#include "wire/pool.h"

namespace gputap::trace {

inline constexpr uint16_t format_version = 1;
inline constexpr uint32_t chunk_magic = 0x70617489;  // "\x89tap"
inline constexpr uint32_t max_chunk_bytes = 128 << 20;

enum class ChunkKind : uint16_t {
  process = 1,     // JSON: ProcessInfo.
  records = 2,     // Packed records.
  checkpoint = 3,  // Checkpoint.
  note = 4,        // A zstd frame of "KEY\nVALUE".
  piece = 5,  // Of contents. `position` and `first_ticks` hold its digest, and `words` its size.
};

struct ChunkHeader {
  uint32_t magic = chunk_magic;
  uint16_t version = format_version;
  ChunkKind kind{};
  uint32_t size = 0;  // Of the payload.
  uint32_t payload_check = 0;
  uint32_t stream = 0;
  uint32_t thread = 0;
  uint64_t position = 0;  // Words of this stream in earlier chunks.
  RunSummary run{};
  uint32_t reserved = 0;
  uint32_t header_check = 0;
};
static_assert(sizeof(ChunkHeader) == 80);

// A reading of both clocks. All that was committed before it is in the file before it.
struct Checkpoint {
  uint64_t ticks = 0;
  uint64_t monotonic_ns = 0;
  uint64_t lost_calls = 0;
  uint32_t is_last = 0;
  wire::Ending ending = wire::Ending::none;
};
static_assert(sizeof(Checkpoint) == 32);

struct Chunk {
  ChunkHeader header;
  uint64_t offset = 0;  // Of the header.
};

// Throws Error for a later format.
void check_format(int version, std::string_view path);

// Appends the chunk's bytes to `out`.
void frame_chunk(ChunkHeader header, std::string_view payload, std::string& out);

// False if the payload is damaged.
bool read_payload(const File& file, const Chunk& chunk, std::string& payload);

struct Scan {
  uint64_t end = 0;  // Where the last whole chunk ends.
  uint64_t trailing_bytes = 0;
};

// Visits the chunks from `scan.end` on, stepping over what is no chunk.
// Throws Error for a chunk of a later format.
void scan_chunks(const File& file, Scan& scan, const std::function<void(const Chunk&)>& visit);

}  // namespace gputap::trace
