#include "trace/notes.h"

#include "support/compression.h"
#include "support/error.h"

namespace gputap::trace {

std::optional<Note> NoteReader::unpack(std::string_view payload) {
  constexpr size_t usual_ratio = 64;
  room_ += usual_ratio * (sizeof(ChunkHeader) + payload.size());
  Note note;
  try {
    decompress_frame(payload, note.value, std::min<size_t>(room_, max_chunk_bytes));
  } catch (const Error&) {
    room_ -= note.value.size();  // It has cost the time all the same.
    return std::nullopt;
  }
  room_ -= note.value.size();
  note.key = note.value.substr(0, note.value.find('\n'));
  note.value.erase(0, note.key.size() + 1);
  return note;
}

}  // namespace gputap::trace
