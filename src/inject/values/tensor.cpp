#include "inject/values/tensor.h"

#include "inject/core/own_work.h"
#include "inject/values/device_scan.h"
#include "inject/values/scanning.h"
#include "inject/values/store.h"

namespace gputap::inject {
namespace {

constinit std::atomic<TensorScanner> device_scanner{nullptr};

// For a transposed tensor with no gaps. Nothing unless all is finite, as places depend on the
// order.
std::optional<TensorScan> summarize_as_it_lies(ScanQueue& queue, ScanRequest in_order) {
  TensorScan scan;
  const ScanRequest whole{.source = in_order.source, .flags = in_order.flags};
  in_order.limit = scan.head.size();
  DeviceScan device(queue);
  if (!device.add(whole) || !device.add(in_order) || !device.run()) return std::nullopt;
  for (Word start = 0; start < whole.size(); start += wire::piece_bytes)
    scan.summary.merge(device.piece(0, start).numbers->summary);
  std::copy_n(device.head(1), in_order.size(), scan.head.begin());
  return scan.summary.non_finite.count() == 0 ? std::optional(scan) : std::nullopt;
}

}  // namespace

TensorScan scan_host_tensor(const TensorView& tensor, TensorDetail detail) {
  const KeepErrno keep_errno;
  const OwnWork own_work;
  const auto* base = static_cast<const char*>(tensor.address);
  const wire::ScalarRun run{0, 1, tensor.scalar};
  const wire::Layout layout{static_cast<uint32_t>(size_of(tensor.scalar)), {&run, 1}};
  const Rows rows = tensor.rows();
  const Word size = rows.bytes();
  TensorScan scan;
  rows.gather(base, 0, std::min<Word>(size, scan.head.size()), scan.head.data());

  // The min and max do not depend on the order, so a transposed tensor is read as it lies.
  if (detail == TensorDetail::summary && rows.rank != 0 && size == rows.extent() &&
      Rows::in_memory(tensor.shape, tensor.element_bytes()).rank == 0) {
    scan.summary = scanner().summarize(layout, 0, base, size);
    if (scan.summary.non_finite.count() == 0) return scan;
    scan.summary = {};
  }

  LocalArray<char> gathered;
  LocalArray<wire::Digest> pieces;
  if (rows.rank != 0 && !gathered.resize(std::min(size, wire::piece_bytes)))
    return {wire::Skip::out_of_memory};
  for (Word start = 0; start < size; start += wire::piece_bytes) {
    const size_t length = std::min(wire::piece_bytes, size - start);
    if (rows.rank != 0) rows.gather(base, start, length, gathered.begin());
    const char* bytes = rows.rank != 0 ? gathered.begin() : base + start;
    scan.summary.merge(scanner().summarize(layout, start, bytes, length));
    if (detail == TensorDetail::summary) continue;
    if (!pieces.append(scanner().digest(bytes, length))) return {wire::Skip::out_of_memory};
    if (detail == TensorDetail::contents) store_piece(pieces.end()[-1], bytes, length);
  }
  scan.digest = root_digest(pieces, detail == TensorDetail::contents);
  return scan;
}

std::optional<TensorScan> scan_tensor_on(ScanQueue& queue, Source extent, const TensorView& tensor,
                                         TensorDetail detail) {
  const wire::ScalarRun run{0, 1, tensor.scalar};
  extent.layout = {static_cast<uint32_t>(size_of(tensor.scalar)), {&run, 1}};
  const Rows rows = tensor.rows();
  const ScanRequest request{
      .source = extent,
      .flags = detail == TensorDetail::summary ? unsigned{scan_skips_digest} : 0,
      .gathered = rows};
  if (detail == TensorDetail::summary && rows.rank != 0 && rows.bytes() == rows.extent() &&
      Rows::in_memory(tensor.shape, tensor.element_bytes()).rank == 0) {
    if (auto scan = summarize_as_it_lies(queue, request)) return scan;
  }
  DeviceScan device(queue);
  if (!device.add(request) || !device.run()) return std::nullopt;
  TensorScan scan;
  std::copy_n(device.head(0), std::min(request.size(), scan.head.size()), scan.head.begin());
  PieceFetcher bytes(queue, request);
  LocalArray<wire::Digest> pieces;
  for (Word start = 0; start < request.size(); start += wire::piece_bytes) {
    const PieceScan piece = device.piece(0, start);
    scan.summary.merge(piece.numbers->summary);
    if (detail != TensorDetail::summary && !pieces.append(piece.digest)) return std::nullopt;
    if (detail != TensorDetail::contents || is_piece_stored(piece.digest)) continue;
    bytes.go_to(start);
    if (bytes.now() == nullptr) return std::nullopt;
    store_piece(piece.digest, bytes.now(), std::min(wire::piece_bytes, request.size() - start));
  }
  scan.digest = root_digest(pieces, detail == TensorDetail::contents);
  return scan;
}

TensorScan scan_device_tensor(const TensorView& tensor, TensorDetail detail) {
  if (tensor.rows().bytes() == 0) return {};
  const KeepErrno keep_errno;
  const OwnWork own_work;
  const TensorScanner scan = device_scanner.load();
  return scan != nullptr ? scan(tensor, detail) : TensorScan{wire::Skip::unreadable};
}

void scan_device_tensors_with(TensorScanner scanner) {
  device_scanner.store(scanner, std::memory_order_relaxed);
}

}  // namespace gputap::inject
