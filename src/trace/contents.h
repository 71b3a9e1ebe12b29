// Buffer contents: pieces stored once each under their digests, in a file beside a process's calls.
#pragma once

#include "trace/chunk.h"
#include "trace/directory.h"
#include "wire/values.h"

namespace gputap::trace {

using wire::Digest;

// Appends a piece's chunk to `out`. In a hurry, only long repeats are compressed.
void frame_piece(const Digest& digest, std::string_view bytes, std::string& out,
                 bool hurries = false);

class ContentStore {
 public:
  explicit ContentStore(const ProcessFiles& files);

  // The digests of the pieces of `size` bytes of contents. These throw Error, which says what is
  // missing or damaged.
  std::vector<Digest> pieces(const Digest& root, uint64_t size) const;
  void read_piece(const Digest& digest, std::string& out) const;

 private:
  struct Place {
    uint64_t offset;
    Word digest_high;
  };

  std::filesystem::path path_;
  File file_;
  WordMap<Place> places_;
};

// Some stored contents, read a piece at a time.
class Contents {
 public:
  Contents(const ContentStore& store, const Digest& root, uint64_t size)
      : store_(&store), pieces_(store.pieces(root, size)), size_(size) {}
  // Bytes that are in memory, and outlive this.
  explicit Contents(std::string_view bytes) : size_(bytes.size()), in_memory_(bytes) {}

  uint64_t size() const { return size_; }
  // It holds until the next read.
  std::string_view read(uint64_t offset, size_t size);
  std::string read_all();
  // True only if the digests alone show the range to be the same in both.
  bool is_known_equal(const Contents& other, uint64_t offset, size_t size) const;

 private:
  std::string_view piece(size_t index);

  const ContentStore* store_ = nullptr;
  std::vector<Digest> pieces_;
  uint64_t size_;
  std::string_view in_memory_;
  size_t cached_index_ = SIZE_MAX;
  std::string cached_;
  std::string joined_;
};

}  // namespace gputap::trace
