// The kernel is trusted only once it has agreed with the host's scanner, on this device.
#include "inject/values/scan_queue.h"

#include "inject/values/device_scan.h"
#include "inject/values/scanning.h"

namespace gputap::inject {

struct ScanCode {
  const char* target;
  const char* code;
};
extern "C" const ScanCode gputap_scan_codes[];  // NOLINT(modernize-avoid-c-arrays): from CMake.

namespace {

// Less is read sooner than the kernel is built.
constexpr Word least_bytes_to_load = 2 * wire::piece_bytes;
// And less than this, sooner than it is launched.
constexpr Word least_bytes_to_launch = 16384;

// Two states of a buffer, with every kind of number in every format. Half of it has changed.
// Its second piece is all finite, which the kernel has a quicker way for.
class Proof {
 public:
  explicit Proof(ScanQueue& queue) : queue_(queue) {}

  bool holds() {
    if (!prepare()) return false;
    for (uint32_t i = 0; i < wire::scalar_count; ++i) {
      const wire::ScalarRun run{0, 1, static_cast<wire::Scalar>(i)};
      const wire::Layout layout{static_cast<uint32_t>(size_of(run.scalar)), {&run, 1}};
      // Each size ends the last piece in another way, and each offset has another alignment.
      if (!agrees(layout, {}, {}, i % 8, wire::piece_bytes + 1 + i * i * 7)) return false;
      if ((layout.stride == 2 || layout.stride == 4) && !agrees(layout, {}, {}, 0, size))
        return false;
    }
    static constexpr std::array runs{wire::ScalarRun{0, 3, wire::Scalar::f32},
                                     wire::ScalarRun{14, 1, wire::Scalar::i16},
                                     wire::ScalarRun{16, 1, wire::Scalar::f64}};
    const Shape shape{3, {33, 20, 101}, {1, 40, 810}};
    return agrees({24, runs}, {}, {}, 0, size) && agrees(wire::any_float, shape, {}, 0, size) &&
           agrees(wire::any_float, {}, Rows::in_order(shape, 2), 2, size - 2);
  }

 private:
  static constexpr size_t size = wire::piece_bytes + 32768;

  bool prepare() {
    constexpr std::array<Word, 4> infinities{0x7ff0000000000000, 0x7f800000ff800000,
                                             0x7c00fc007f80ff80, 0xfff8000000000000};
    for (const size_t state : {0, 1}) {
      if (!words_[state].resize(size / sizeof(Word))) return false;
      for (Word i = 0; i < words_[state].size(); ++i) {
        const Word seed = 2 * i + (i / 5 % 2 != 0 ? state : 0);
        const Word bits = digest(&seed, sizeof seed);
        words_[state][i] = bits % 61 < infinities.size() ? infinities[bits % 61] : bits;
        if (i >= wire::piece_bytes / sizeof(Word)) words_[state][i] &= 0xbfbfbfbfbfbfbfbf;
      }
      static_cast<Scratch&>(buffers_[state]) = queue_.allocate(size);
      if (buffers_[state].handle == nullptr || !queue_.upload(buffers_[state], bytes(state), size))
        return false;
    }
    static_cast<Scratch&>(copy_) = queue_.allocate(size);
    return copy_.handle != nullptr;
  }

  const char* bytes(size_t state) const {
    return reinterpret_cast<const char*>(words_[state].begin());
  }

  bool agrees(const wire::Layout& layout, const Shape& shape, const Rows& gathered, Word offset,
              Word length) {
    DeviceScan scan(queue_);
    ScanRequest request{};
    for (const size_t state : {0, 1}) {
      request = {buffers_[state].source(), copy_,
                 state == 0 ? unsigned{scan_keeps} : scan_compares | scan_probes, gathered, offset};
      request.source.region.size = length;
      request.source.layout = layout;
      request.source.shape = shape;
      if (!scan.add(request)) return false;
    }
    std::array<LocalArray<char>, 2> expected;
    for (const size_t state : {0, 1}) {
      if (!expected[state].resize(request.size())) return false;
      gathered.gather(bytes(state) + offset, 0, request.size(), expected[state].begin());
    }
    if (!scan.run() || std::memcmp(scan.head(1), expected[1].begin(), scan_head_bytes) != 0)
      return false;
    for (Word start = 0; start < request.size(); start += wire::piece_bytes) {
      const size_t count = std::min(wire::piece_bytes, request.size() - start);
      const PieceScan piece = scan.piece(1, start);
      if (piece.digest != scanner().digest(&expected[1][start], count) || !piece.numbers ||
          (signs_in(&expected[0][start], &expected[1][start], count) & ~piece.signs) != 0 ||
          !is_same(*piece.numbers,
                   summarize_piece(layout, request.source.rows(), start, &expected[0][start],
                                   &expected[1][start], count)))
        return false;
    }
    return true;
  }

  // The kernel may give more, which only has the host look at a piece.
  static Word signs_in(const char* before, const char* now, size_t count) {
    Word signs = 0;
    for (size_t at = 0; at + 2 <= count; at += 2) {
      const auto bits = wire::load<uint16_t>(now + at);
      if ((bits & 0x7c00) == 0x7c00)
        signs |= bits != wire::load<uint16_t>(before + at) ? scan_changed_suspect
                                                           : scan_unchanged_suspect;
      if (at % 4 == 0 && at + 4 <= count && std::memcmp(before + at, now + at, 4) == 0)
        signs |= scan_unchanged_word;
    }
    return signs;
  }

  static bool is_same(const PieceSummary& a, const PieceSummary& b) {
    const auto is_equal = [](const wire::NonFinite& x, const wire::NonFinite& y) {
      return std::memcmp(&x, &y, sizeof x) == 0;
    };
    return a.summary.min == b.summary.min && a.summary.max == b.summary.max &&
           is_equal(a.summary.non_finite, b.summary.non_finite) && is_equal(a.fresh, b.fresh);
  }

  ScanQueue& queue_;
  std::array<LocalArray<Word>, 2> words_;
  std::array<LocalScratch, 2> buffers_;
  LocalScratch copy_;
};

}  // namespace

const char* scan_code_for(std::string_view target) {
  const ScanCode* each = gputap_scan_codes;
  while (each->target != nullptr && each->target != target) ++each;
  return each->code;
}

bool ScanQueue::is_chosen_for(Word bytes) {
  const wire::ScanPlace place = process.pool->inspection.scan_place;
  const bool is_forced = place == wire::ScanPlace::device;
  std::atomic<ScanKernelState>* state =
      place != wire::ScanPlace::host && bytes >= (is_forced ? 1 : least_bytes_to_launch)
          ? kernel_state()
          : nullptr;
  if (state == nullptr) return false;
  // Other threads use the host meanwhile.
  ScanKernelState untried = ScanKernelState::untried;
  if (state->load() == untried &&
      (is_forced || (bytes >= least_bytes_to_load && !shares_host_memory())) && may_load_now() &&
      state->compare_exchange_strong(untried, ScanKernelState::loading)) {
    const bool is_loaded = load();
    const bool is_proved = is_loaded && Proof(*this).holds();
    if (!is_proved) {
      record_notice(is_loaded ? "gputap's scanning kernel failed its self-test on a device, so "
                                "buffers are scanned on the host, which is slower"
                              : "gputap's scanning kernel could not be loaded on a device, so "
                                "buffers are scanned on the host, which is slower");
    }
    state->store(is_proved ? ScanKernelState::proved : ScanKernelState::failed);
  }
  return state->load() == ScanKernelState::proved;
}

}  // namespace gputap::inject
