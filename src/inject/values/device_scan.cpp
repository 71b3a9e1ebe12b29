#include "inject/values/device_scan.h"

#include "inject/values/allocations.h"
#include "inject/values/scanning.h"

namespace gputap::inject {
namespace {

static_assert(scan_piece_bytes == wire::piece_bytes && scan_max_rank == max_rank);

constexpr size_t max_passes = 16;
constexpr size_t max_fetched_bytes = 32 * wire::piece_bytes;

ScanEncoding encoding_of(wire::Scalar scalar) {
  using enum wire::Scalar;
  const Word sign = Word{1} << (8 * size_of(scalar) - 1);
  const Word most = sign - 1;
  constexpr Word none = UINT64_MAX;
  switch (scalar) {
    case u8:
    case u16:
    case u32:
    case u64: return {};
    case i8:
    case i16:
    case i32:
    case i64: return {.flip = sign};
    case f8_e8m0fnu: return {0, 0, 0xff, 0xfe, none};
    case f8_e4m3fn: return {sign, most, most, most - 1, none};
    case f8_e4m3fnuz:
    case f8_e5m2fnuz: return {sign, most, most, most, none, sign};
    case f8_e5m2:
    case f16:
    case bf16:
    case f32:
    case f64: break;
  }
  const Word infinity = most >> format_of(scalar).digits << format_of(scalar).digits;
  return {sign, most, most, infinity - 1, infinity};
}

double value_of_key(wire::Scalar scalar, Word key) {
  const ScanEncoding encoding = encoding_of(scalar);
  const Word bits = key ^ encoding.flip;
  return value_of(scalar, (bits & encoding.flip) != 0 ? bits ^ encoding.negative_flip : bits);
}

wire::NonFinite non_finite_of(const ScanCounts& counts, Word start) {
  return {counts.nans, counts.infinities,
          counts.nans != 0 ? start + counts.first_nan : wire::nowhere,
          counts.infinities != 0 ? start + counts.first_infinity : wire::nowhere};
}

// The largest of 1, 2, 4 and 8 that divides all the numbers whose bits these are.
unsigned common_unit(Word bits) { return 1U << std::countr_zero(bits | 8); }

// Zero if a scalar straddles words, as in a packed struct. The host summarizes those.
size_t runs_for_kernel(const wire::Layout& layout) {
  const auto is_aligned = [&](const wire::ScalarRun& run) {
    return (layout.stride | run.offset) % size_of(run.scalar) == 0;
  };
  return layout.stride != 0 && layout.runs.size() <= max_passes &&
                 std::ranges::all_of(layout.runs, is_aligned)
             ? layout.runs.size()
             : 0;
}

ScanJob job_for(const ScanRequest& request, const wire::ScalarRun* run) {
  const Source& source = request.source;
  const bool gathers = request.gathered.rank != 0;
  const Rows rows = gathers ? request.gathered : source.rows();
  const bool has_rows = rows.rank != 0 || rows.row_bytes < request.size();
  ScanJob job{.offset = request.offset,
              .size = request.size(),
              .row_bytes = rows.row_bytes,
              .flags = request.flags | (gathers ? scan_gathers : 0),
              .rank = rows.rank};
  Word spacing = has_rows ? rows.row_bytes : 0;
  for (uint32_t i = 0; i < rows.rank; ++i) {
    job.sizes[i] = rows.dimensions[i].size;
    job.strides[i] = rows.dimensions[i].stride;
    spacing |= job.strides[i];
  }
  const Word address = source.region.kind != wire::Region::Kind::buffer ? word(source.handle) : 0;
  job.load_bytes = common_unit((address + request.offset) | (gathers ? spacing : 0));
  if ((request.flags & scan_seeks) != 0) {
    const Allocation span = allocated_span();
    job.span_start = span.start;
    job.span_size = span.size;
  }
  if (run == nullptr) return job;
  job.encoding = encoding_of(run->scalar);
  job.width = size_of(run->scalar);
  if (!source.layout.is_uniform()) {
    job.element_bytes = source.layout.stride;
    job.run_offset = run->offset;
    job.run_bytes = run->count * job.width;
  }
  if (job.element_bytes != 0 || (has_rows && !gathers))
    job.choice_bytes = common_unit(spacing | job.element_bytes | job.run_offset | job.run_bytes);
  return job;
}

Word results_bytes(const ScanRequest& request) {
  return sizeof(ScanEdges) + piece_count(request.size()) * sizeof(ScanResult);
}

bool launch_copy(ScanQueue& queue, const ScanRequest& request, Word start, Word size,
                 const Scratch& copy) {
  ScanJob job = job_for(request, nullptr);
  job.flags = (job.flags & scan_gathers) | scan_keeps | scan_only_keeps | scan_skips_digest;
  job.first_piece = start / wire::piece_bytes;
  return queue.launch(request.source, job, piece_count(size), copy, copy);
}

}  // namespace

Scratch allocate_copy(ScanQueue& queue, Word size) {
  Scratch copy = queue.allocate((size + 15) / 16 * 16);
  copy.size = size;
  return copy;
}

bool keep_on_device(ScanQueue& queue, const ScanRequest& request) {
  char first = 0;
  return launch_copy(queue, request, 0, request.size(), request.copy) &&
         queue.download(request.copy, 0, &first, sizeof first);
}

bool DeviceScan::add(const ScanRequest& request) {
  const Entry entry{request, results_size_, runs_for_kernel(request.source.layout)};
  results_size_ += std::max<size_t>(entry.runs, 1) * results_bytes(request);
  return entries_.append(entry);
}

bool DeviceScan::run() {
  if (entries_.size() == 0) return true;
  const LocalScratch results(queue_.allocate(results_size_));
  if (results.handle == nullptr || !results_.resize(results_size_ / sizeof(Word))) return false;
  for (const auto& [request, results_offset, runs] : entries_) {
    for (size_t pass = 0; pass < std::max<size_t>(runs, 1); ++pass) {
      ScanJob job = job_for(request, runs != 0 ? &request.source.layout.runs[pass] : nullptr);
      job.results_offset = results_offset + pass * results_bytes(request);
      if (pass != 0) job.flags = (job.flags & (scan_gathers | scan_compares)) | scan_skips_digest;
      if (!queue_.launch(request.source, job, piece_count(job.size),
                         request.copy.handle != nullptr ? request.copy : results, results))
        return false;
    }
  }
  return queue_.download(results, 0, results_.begin(), results_size_);
}

const ScanEdges& DeviceScan::edges(const Entry& entry, size_t pass) const {
  return reinterpret_cast<const ScanEdges&>(
      results_[(entry.results_offset + pass * results_bytes(entry.request)) / sizeof(Word)]);
}

const char* DeviceScan::head(size_t index) const {
  return reinterpret_cast<const char*>(edges(entries_[index], 0).head);
}

PieceScan DeviceScan::piece(size_t index, Word start) const {
  const Entry& entry = entries_[index];
  const wire::Layout& layout = entry.request.source.layout;
  const auto result_of = [&](size_t pass) {
    return reinterpret_cast<const ScanResult*>(&edges(entry, pass) + 1) + start / wire::piece_bytes;
  };
  const Word left = entry.request.size() - start;
  PieceScan piece{left <= scan_short_bytes
                      ? scanner().digest(edges(entry, 0).short_piece, left)
                      : wire::Digest{result_of(0)->digest[0], result_of(0)->digest[1]},
                  std::nullopt, result_of(0)->totals.signs};
  if (entry.runs == 0 && layout.stride != 0 && !layout.runs.empty()) return piece;
  PieceSummary& numbers = piece.numbers.emplace();
  for (size_t pass = 0; pass < entry.runs; ++pass) {
    const ScanTotals& totals = result_of(pass)->totals;
    for (const Word key : {totals.min_key, totals.max_key}) {
      if (totals.min_key <= totals.max_key)
        numbers.summary.add(value_of_key(layout.runs[pass].scalar, key), start);
    }
    numbers.summary.non_finite.merge(non_finite_of(totals.all, start));
    numbers.fresh.merge(non_finite_of(totals.fresh, start));
  }
  return piece;
}

bool DeviceScan::has_non_finite(size_t index) const {
  for (Word start = 0; start < request(index).size(); start += wire::piece_bytes) {
    const std::optional<PieceSummary> numbers = piece(index, start).numbers;
    if (!numbers || numbers->summary.non_finite.count() != 0) return true;
  }
  return false;
}

template <typename Read>
const char* PieceFetcher::through(Window& window, Read read) {
  const size_t held = window.bytes.size();
  if (!has_failed_ && start_ - window.start >= held) {
    const size_t wanted = start_ == window.start + held ? 2 * held : 0;
    window.start = start_;
    has_failed_ =
        !window.bytes.resize(std::min(std::clamp(wanted, wire::piece_bytes, max_fetched_bytes),
                                      request_.size() - start_)) ||
        !read(window.bytes);
  }
  return has_failed_ ? nullptr : &window.bytes[start_ - window.start];
}

// By way of the kernel, which gathers rows, and reads buffers that the host may not.
const char* PieceFetcher::now() {
  return through(now_, [this](const Array<char>& bytes) {
    const LocalScratch copy(allocate_copy(queue_, bytes.size()));
    return copy.handle != nullptr && launch_copy(queue_, request_, start_, bytes.size(), copy) &&
           queue_.download(copy, 0, bytes.begin(), bytes.size());
  });
}

const char* PieceFetcher::before() {
  if (!has_before()) return nullptr;
  return through(before_, [this](const Array<char>& bytes) {
    return queue_.download(request_.copy, start_, bytes.begin(), bytes.size());
  });
}

}  // namespace gputap::inject
