#include "trace/contents.h"

#include <fcntl.h>
#include <xxhash.h>

#include <numeric>

#include "support/compression.h"
#include "support/error.h"

namespace gputap::trace {
namespace {

using wire::piece_bytes;

// A few pieces that name each other can stand for any size, and their list is held in memory.
constexpr uint64_t max_contents_bytes = uint64_t{1} << 40;

// Numbers compress better with their like bytes together, and noisy planes are soon given up on.
constexpr size_t planes = 4;
constexpr size_t sample_bytes = 512;

__attribute__((target_clones("avx2", "default"))) void split_planes(const char* __restrict bytes,
                                                                    size_t size,
                                                                    char* __restrict out) {
  const size_t count = size / planes;
  for (size_t i = 0; i < count; ++i) {
    for (size_t plane = 0; plane < planes; ++plane)
      out[plane * count + i] = bytes[i * planes + plane];
  }
}

__attribute__((target_clones("avx2", "default"))) void join_planes(const char* __restrict bytes,
                                                                   size_t count,
                                                                   char* __restrict out) {
  for (size_t i = 0; i < count; ++i) {
    for (size_t plane = 0; plane < planes; ++plane)
      out[i * planes + plane] = bytes[plane * count + i];
  }
}

// How a plane is stored.
constexpr char plain = 0;
constexpr char compressed = 1;
constexpr char compressed_steps = 2;

// The chances that two bytes are equal, and that two steps between neighbours are, from a sample.
std::array<double, 2> chances_of_a_match(std::string_view plane) {
  constexpr size_t spots = 8;
  std::array<std::array<uint16_t, 256>, 2> counts{};
  std::array<double, 2> chances{};
  for (size_t i = 0; i < sample_bytes; ++i) {
    const size_t at = 1 + i % spots * (plane.size() / spots) + i / spots;
    chances[0] += counts[0][static_cast<uint8_t>(plane[at])]++;
    chances[1] += counts[1][static_cast<uint8_t>(plane[at] - plane[at - 1])]++;
  }
  for (double& chance : chances) chance /= sample_bytes * (sample_bytes - 1) / 2.0;
  return chances;
}

// Searching for repeats is quick only where they are long.
void append_plane(std::string& payload, std::string_view bytes, bool hurries) {
  const auto [of_values, of_steps] =
      bytes.size() >= 2 * sample_bytes ? chances_of_a_match(bytes) : std::array{1.0, 1.0};
  const bool has_long_repeats = of_steps > 0.8;
  if (bytes.size() < 32 || std::max(of_values, of_steps) < 1 / 160.0 ||
      (hurries && !has_long_repeats)) {
    (payload += plain) += bytes;
  } else if (has_long_repeats) {
    compress_into(payload += compressed, bytes);
  } else if (of_values >= of_steps) {
    compress_bytewise_into(payload += compressed, bytes);
  } else {
    thread_local std::string steps;
    steps.resize(bytes.size());
    steps[0] = bytes[0];
    std::transform(bytes.begin() + 1, bytes.end(), bytes.begin(), steps.begin() + 1, std::minus());
    compress_bytewise_into(payload += compressed_steps, steps);
  }
}

Digest digest_of(const ChunkHeader& header) { return {header.position, header.run.first_ticks}; }

}  // namespace

// The payload is each plane, as a byte that says how it is stored and then the plane or a zstd
// frame of it or of its steps, and at last the bytes that are left over.
void frame_piece(const Digest& digest, std::string_view bytes, std::string& out, bool hurries) {
  thread_local std::string split;
  thread_local std::string payload;
  const size_t count = bytes.size() / planes;
  split.resize(count * planes);
  split_planes(bytes.data(), bytes.size(), split.data());
  payload.clear();
  for (size_t i = 0; i < planes; ++i)
    append_plane(payload, std::string_view(split).substr(i * count, count), hurries);
  payload += bytes.substr(count * planes);
  frame_chunk({.kind = ChunkKind::piece,
               .position = digest.low,
               .run = {.words = static_cast<uint32_t>(bytes.size()), .first_ticks = digest.high}},
              payload, out);
}

ContentStore::ContentStore(const ProcessFiles& files) : path_(files.with(contents_extension)) {
  if (!fs::is_regular_file(path_)) return;
  file_ = File(path_, O_RDONLY);
  Scan scan;
  scan_chunks(file_, scan, [&](const Chunk& chunk) {
    const Digest digest = digest_of(chunk.header);
    places_[digest.low] = {chunk.offset, digest.high};
  });
}

void ContentStore::read_piece(const Digest& digest, std::string& out) const {
  const auto place = places_.find(digest.low);
  if (place == places_.end() || place->second.digest_high != digest.high) {
    throw Error(
        "{} lacks contents that were to be captured: it is cut or damaged, or capturing reached "
        "its limit",
        path_.string());
  }
  thread_local std::string payload;
  thread_local std::string split;
  thread_local std::string plane;
  Chunk chunk{{}, place->second.offset};
  file_.read_at(chunk.offset, &chunk.header, sizeof chunk.header);
  const size_t size = std::min<size_t>(chunk.header.run.words, piece_bytes);
  const size_t count = size / planes;
  std::string_view rest = read_payload(file_, chunk, payload) ? payload : std::string_view();
  split.clear();
  for (size_t i = 0; i < planes && !rest.empty(); ++i) {
    const char stored = rest[0];
    const bool is_plain = stored == plain;
    rest.remove_prefix(1);
    if (!is_plain) decompress_frame(rest, plane, count);
    if (stored == compressed_steps) std::partial_sum(plane.begin(), plane.end(), plane.begin());
    split += is_plain ? rest.substr(0, count) : plane;
    if (is_plain) rest.remove_prefix(std::min(count, rest.size()));
  }
  split.resize(count * planes);
  out.resize(count * planes);
  join_planes(split.data(), count, out.data());
  out += rest;
  const XXH128_hash_t hash = XXH3_128bits(out.data(), out.size());
  if (Digest{hash.low64, hash.high64} != digest)
    throw Error("{} is damaged; capture again", path_.string());
}

std::vector<Digest> ContentStore::pieces(const Digest& root, uint64_t size) const {
  if (size <= piece_bytes) return size != 0 ? std::vector{root} : std::vector<Digest>();
  if (size > max_contents_bytes) {
    throw Error("{} claims a buffer of {} bytes, over the limit of 1 TiB; capture again",
                path_.string(), size);
  }
  const uint64_t count = (size - 1) / piece_bytes + 1;
  std::vector<Digest> list;
  std::string bytes;
  for (const Digest& above : pieces(root, count * sizeof(Digest))) {
    read_piece(above, bytes);
    const Blob blob{bytes};
    for (size_t i = 0; i < blob.count<Digest>(); ++i) list.push_back(blob.at<Digest>(i));
  }
  if (list.size() != count) throw Error("{} is damaged; capture again", path_.string());
  return list;
}

std::string_view Contents::piece(size_t index) {
  if (cached_index_ == SIZE_MAX || pieces_[cached_index_] != pieces_[index]) {
    cached_index_ = SIZE_MAX;
    store_->read_piece(pieces_[index], cached_);
    cached_index_ = index;
  }
  if (cached_.size() != std::min<uint64_t>(piece_bytes, size_ - index * piece_bytes)) {
    throw Error("a piece of captured contents has the wrong size; capture again");
  }
  return cached_;
}

std::string_view Contents::read(uint64_t offset, size_t size) {
  size = std::min<uint64_t>(size, size_ - std::min(offset, size_));
  if (size == 0) return {};
  if (store_ == nullptr) return in_memory_.substr(offset, size);
  if (offset % piece_bytes + size <= piece_bytes)
    return piece(offset / piece_bytes).substr(offset % piece_bytes, size);
  joined_.clear();
  while (joined_.size() < size) {
    const uint64_t at = offset + joined_.size();
    joined_ += piece(at / piece_bytes).substr(at % piece_bytes, size - joined_.size());
  }
  return joined_;
}

std::string Contents::read_all() {
  std::string bytes;
  bytes.reserve(size_);
  while (bytes.size() < size_) bytes += read(bytes.size(), piece_bytes);
  return bytes;
}

bool Contents::is_known_equal(const Contents& other, uint64_t offset, size_t size) const {
  const size_t last = (offset + size - 1) / piece_bytes;
  return last < pieces_.size() && last < other.pieces_.size() &&
         std::equal(&pieces_[offset / piece_bytes], &pieces_[last] + 1,
                    &other.pieces_[offset / piece_bytes]);
}

}  // namespace gputap::trace
