#include "record/recorder/content_writer.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <utility>

#include "support/error.h"
#include "trace/contents.h"

namespace gputap::record {
namespace {

// Enough to compress as fast as one thread of the program can hash.
constexpr unsigned most_threads = 4;
constexpr uint32_t most_slots_claimed = 4;
// So many hold the program up too briefly to matter.
constexpr uint32_t unhurried_pieces = 256;

// Only under strict overcommit can touching a page raise SIGBUS; otherwise nothing need be
// reserved.
bool memory_can_be_refused() try {
  static const bool is_strict = read_file("/proc/sys/vm/overcommit_memory") == "2\n";
  return is_strict;
} catch (const SystemError&) {
  return true;
}

}  // namespace

ContentWriter::ContentWriter(const trace::ProcessFiles& files, wire::InspectionSettings& settings,
                             std::atomic<int64_t>& room)
    : writer_(files.with(trace::contents_extension)),
      settings_(settings),
      room_(room),
      ring_file_(memfd_create("gputap-contents", MFD_CLOEXEC), "memory for captured contents") {
  const bool has_room =
      ftruncate(ring_file_.descriptor(), sizeof *ring_) == 0 &&
      (!memory_can_be_refused() || fallocate(ring_file_.descriptor(), 0, 0, sizeof *ring_) == 0);
  void* memory = has_room ? mmap(nullptr, sizeof *ring_, PROT_READ | PROT_WRITE, MAP_SHARED,
                                 ring_file_.descriptor(), 0)
                          : MAP_FAILED;
  if (memory == MAP_FAILED) throw SystemError("allocate", ring_file_.path());
  ring_ = static_cast<wire::ContentRing*>(memory);
  threads_.resize(std::clamp(std::thread::hardware_concurrency(), 1U, most_threads));
  for (std::thread& thread : threads_) thread = std::thread([this] { work(); });
}

ContentWriter::~ContentWriter() {
  finish();
  munmap(ring_, sizeof *ring_);
}

std::string ContentWriter::finish() {
  closing_.store(true);
  // The thread that holds this may be just about to sleep, and so miss one wake.
  for (std::unique_lock lock(claim_mutex_, std::defer_lock); !lock.try_lock(); usleep(50))
    wire::wake(ring_->written);
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  return failure_;
}

std::pair<uint32_t, uint32_t> ContentWriter::claim() {
  const std::scoped_lock lock(claim_mutex_);
  while (!closing_.load() && ring_->written.load() == claimed_) {
    // The process wakes us only when all has been stored.
    wire::sleep_while(ring_->written, claimed_, ring_->stored.load() == claimed_ ? 1000 : 1);
  }
  const uint32_t count = std::min(ring_->written.load() - claimed_, most_slots_claimed);
  return {std::exchange(claimed_, claimed_ + count), count};
}

// Compressing is not to hold the program up, unless writing the bytes as they are would take
// longer.
bool ContentWriter::should_hurry(uint32_t first) const {
  return first >= unhurried_pieces && !closing_.load() && is_disk_quick_.load() &&
         ring_->written.load() - first >= ring_->slots.size() / 2;
}

void ContentWriter::work() {
  std::string chunks;
  while (true) {
    const std::pair<uint32_t, uint32_t> claimed = claim();
    const auto [first, count] = claimed;
    if (count == 0) return;
    chunks.clear();
    const bool hurries = should_hurry(first);
    for (uint32_t i = 0; i < count; ++i) {
      const wire::ContentRing::Slot& slot = ring_->slots[(first + i) % ring_->slots.size()];
      trace::frame_piece(slot.digest, {slot.bytes.data(), std::min(slot.size, slot.bytes.size())},
                         chunks, hurries);
    }
    std::unique_lock lock(store_mutex_);
    turn_.wait(lock, [&] { return stored_ == claimed.first; });
    if (failure_.empty()) store(chunks);
    ring_->stored.store(stored_ += count);
    turn_.notify_all();
    // Wake at half full, so that the two sides do not wake each other for every piece.
    if (ring_->slots.size() / 2 - (ring_->written.load() - stored_) < count)
      wire::wake(ring_->stored);
  }
}

void ContentWriter::store(std::string_view chunks) {
  try {
    if (room_.fetch_sub(chunks.size()) < std::ssize(chunks))
      throw Error("it reached its size limit, which --capture-limit raises");
    const wire::Word start = wire::clock_ns();
    writer_.append(chunks);
    // A byte a nanosecond is about the speed of compressing. A short write shows only its latency.
    if (chunks.size() >= wire::piece_bytes / 4)
      is_disk_quick_.store(wire::clock_ns() - start < chunks.size());
  } catch (const Error& error) {
    failure_ =
        fmt::format("capturing stopped, and later launches have summaries only: {}", error.what());
    wire::Inspection capturing = wire::Inspection::capture;
    settings_.mode.compare_exchange_strong(capturing, wire::Inspection::values);
  }
}

}  // namespace gputap::record
