#include "trace/chunk.h"

#include <xxhash.h>

#include <optional>

#include "support/error.h"

namespace gputap::trace {
namespace {

uint32_t check(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint32_t check(const ChunkHeader& header) {
  return check({reinterpret_cast<const char*>(&header), offsetof(ChunkHeader, header_check)});
}

bool is_intact(const ChunkHeader& header) {
  return header.magic == chunk_magic && header.header_check == check(header);
}

std::optional<ChunkHeader> header_at(const File& file, uint64_t offset, uint64_t file_size) {
  ChunkHeader header;
  if (file.read_at(offset, &header, sizeof header) != sizeof header || !is_intact(header)) {
    return std::nullopt;
  }
  check_format(header.version, file.path().native());
  if (header.size > max_chunk_bytes || offset + sizeof header + header.size > file_size) {
    return std::nullopt;
  }
  return header;
}

// The next place from `offset` on that has an intact header, or the file's size.
uint64_t next_header(const File& file, uint64_t offset, uint64_t file_size) {
  const std::string_view magic(reinterpret_cast<const char*>(&chunk_magic), sizeof chunk_magic);
  std::array<char, 16384> buffer;
  for (; offset < file_size; offset += buffer.size() - sizeof(ChunkHeader)) {
    const std::string_view window(buffer.data(),
                                  file.read_at(offset, buffer.data(), buffer.size()));
    for (size_t at = 0; (at = window.find(magic, at)) != std::string_view::npos; ++at) {
      if (window.size() - at < sizeof(ChunkHeader)) break;
      if (is_intact(Blob{window.substr(at)}.at<ChunkHeader>(0))) return offset + at;
    }
  }
  return file_size;
}

}  // namespace

void check_format(int version, std::string_view path) {
  if (version <= format_version) return;
  throw Error("{} has trace format {}, and this gputap reads up to {}; upgrade gputap", path,
              version, format_version);
}

void frame_chunk(ChunkHeader header, std::string_view payload, std::string& out) {
  header.size = payload.size();
  header.payload_check = check(payload);
  header.header_check = check(header);
  out.append(reinterpret_cast<const char*>(&header), sizeof header).append(payload);
}

bool read_payload(const File& file, const Chunk& chunk, std::string& payload) {
  payload.resize(chunk.header.size);
  return file.read_at(chunk.offset + sizeof chunk.header, payload.data(), payload.size()) ==
             payload.size() &&
         check(payload) == chunk.header.payload_check;
}

void scan_chunks(const File& file, Scan& scan, const std::function<void(const Chunk&)>& visit) {
  const uint64_t size = file.size();
  for (uint64_t offset = scan.end; offset < size;) {
    const std::optional<ChunkHeader> header = header_at(file, offset, size);
    if (!header) {
      offset = next_header(file, offset + 1, size);
      continue;
    }
    scan.end = offset + sizeof *header + header->size;
    visit({*header, offset});
    offset = scan.end;
  }
  scan.trailing_bytes = size - std::min(size, scan.end);
}

}  // namespace gputap::trace
