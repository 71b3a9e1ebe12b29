// A trace with no checksum and no compression, so that mutations reach what lies behind them.
#pragma once

#include <filesystem>
#include <string_view>

namespace gputap::fuzz {

// The first byte of each part.
enum class Part : char {
  manifest = 'm',     // JSON.
  description = 'd',  // JSON.
  process = 'p',      // JSON.
  checkpoint = 'c',   // Checkpoint.
  note = 'n',         // Key, newline and value.
  sample_note = 's',  // The same.
  piece = 'v',        // Its bytes.
  thread = 't',       // 32 bits: whose the next records are.
  record = 'r',       // 32 bits of type, 64 of ticks, and the words.
  packed = 'k',       // ChunkHeader, 16 bits for the length of the first frame, and both frames.
  chunk = 'x',        // ChunkHeader and payload.
  bytes = 'b',        // They go into the file as they are.
};

void write_trace(std::string_view parts, const std::filesystem::path& folder);

}  // namespace gputap::fuzz
