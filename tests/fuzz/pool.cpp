// A pool, as readers and the recorder find it after any wild write by the program. Each part of the
// input is a block: a byte of flags, and then the block's own bytes.
#include "record/recorder/drainer.h"
#include "target.h"
#include "trace/record_merger.h"

namespace gputap::fuzz {
namespace {

void fill(wire::Pool& pool, size_t index, std::string_view part) {
  const auto flags = take<uint8_t>(part);
  const uint64_t bit = uint64_t{1} << index;
  if ((flags & 1) != 0) pool.sealed[0] |= bit;
  if ((flags & 2) == 0) pool.free[0] &= ~bit;
  if ((flags & 4) != 0) pool.block_count = flags;
  wire::Block& block = pool.blocks()[index];
  part.copy(reinterpret_cast<char*>(&block), sizeof block);
}

void read_all(const trace::ProcessFiles& files) {
  trace::ProcessReader reader(files);
  trace::RecordMerger(reader).read(UINT64_MAX, [](uint32_t, const trace::Record&) { return true; });
  reader.integrity();
  // Whatever the pool held, what the recorder made of it must unpack.
  if (std::ranges::any_of(reader.runs(), &trace::Run::damaged)) std::abort();
}

}  // namespace

void read_input(std::string_view input) {
  const trace::ProcessFiles files{fresh_folder() / "host.1.1", "host", 1, 1};
  record::PoolFile pool(files);
  trace::ProcessWriter writer(files.with(trace::calls_extension));
  record::Drainer drainer(pool, writer);
  const std::vector<std::string_view> parts = parts_of(input);
  for (size_t i = 0; i < std::min<size_t>(parts.size(), 64); ++i) fill(pool.pool(), i, parts[i]);
  for (const bool all : {false, true}) {
    read_all(files);
    drainer.count_undrained_calls();
    drainer.drain(all);
    drainer.take_facts();
  }
  read_all(files);
}

}  // namespace gputap::fuzz
