#include "record/content_writer.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "support/error.h"
#include "trace/contents.h"

namespace gputap::record {

ContentWriter::ContentWriter(const trace::ProcessFiles& files, wire::InspectionSettings& settings,
                             std::atomic<int64_t>& room)
    : writer_(files.with(trace::contents_extension)),
      settings_(settings),
      room_(room),
      ring_file_(memfd_create("gputap-contents", MFD_CLOEXEC), "memory for captured contents") {
  errno = posix_fallocate(ring_file_.descriptor(), 0, sizeof *ring_);
  void* memory = errno != 0 ? MAP_FAILED
                            : mmap(nullptr, sizeof *ring_, PROT_READ | PROT_WRITE, MAP_SHARED,
                                   ring_file_.descriptor(), 0);
  if (memory == MAP_FAILED) throw SystemError("allocate", ring_file_.path());
  ring_ = static_cast<wire::ContentRing*>(memory);
  thread_ = std::thread([this] { work(); });
}

ContentWriter::~ContentWriter() {
  finish();
  munmap(ring_, sizeof *ring_);
}

std::string ContentWriter::finish() {
  closing_.store(true);
  wire::wake(ring_->written);
  if (thread_.joinable()) thread_.join();
  return failure_;
}

void ContentWriter::work() {
  for (uint32_t next = 0;;) {
    const bool closing = closing_.load();
    if (ring_->written.load() == next) {
      if (closing) return;
      wire::sleep_while(ring_->written, next, 5);
      continue;
    }
    if (failure_.empty()) store(ring_->slots[next % ring_->slots.size()]);
    ring_->stored.store(++next);
    // Half way, so that the two sides do not wake each other for every piece.
    if (ring_->written.load() - next == ring_->slots.size() / 2) wire::wake(ring_->stored);
  }
}

void ContentWriter::store(const wire::ContentRing::Slot& slot) {
  chunk_.clear();
  trace::frame_piece(slot.digest, {slot.bytes.data(), std::min(slot.size, slot.bytes.size())},
                     chunk_);
  try {
    if (room_.fetch_sub(chunk_.size()) < std::ssize(chunk_))
      throw Error("it reached its size limit, which --capture-limit raises");
    writer_.append(chunk_);
  } catch (const Error& error) {
    failure_ =
        fmt::format("capturing stopped, and later launches have summaries only: {}", error.what());
    wire::Inspection capturing = wire::Inspection::capture;
    settings_.mode.compare_exchange_strong(capturing, wire::Inspection::values);
  }
}

}  // namespace gputap::record
