// For ThreadSanitizer: the injected library's writer, in many threads, against the recorder's
// drainer. They share one process and one mapping, since the sanitizer sees no further than that.
#include <cstdio>
#include <thread>

#include "inject/core/gate.h"
#include "inject/core/writer.h"
#include "record/recorder/drainer.h"
#include "trace/record_merger.h"

namespace gputap::inject {

// In place of the connection to a recorder.
constinit Process process{};
wire::Pool* attach() { return process.pool; }
bool map_new_blocks(wire::Pool& /*pool*/) { return true; }
bool recorder_is_working(wire::Pool& /*pool*/) { return true; }
GateDecision decide(uint32_t, std::span<const Word>, std::span<const BlobSource>) {
  return GateDecision::kept;
}

}  // namespace gputap::inject

namespace {

using namespace gputap;
using wire::Word;

// More threads than the pool first has blocks, so that some starve until it grows.
constexpr Word waves = 4, threads_at_once = 80, records_each = 4000;

void write_records(Word thread) {
  const std::string text(20'000, 'x');
  for (Word i = 0; i < records_each; ++i) {
    const size_t size = i % 1000 == 7 ? text.size() : i % 40;  // Some travel as fragments.
    inject::record(wire::entry_type(1, 0), {thread, i}, {inject::own_bytes(text.data(), size)});
  }
}

void write_all(std::atomic<bool>& done) {
  for (Word wave = 0; wave < waves; ++wave) {
    std::vector<std::jthread> threads;
    while (threads.size() < threads_at_once)
      threads.emplace_back(write_records, wave * threads_at_once + threads.size());
  }
  done = true;
}

void drain_all(record::PoolFile& file, record::Drainer& drainer, const std::atomic<bool>& done) {
  wire::Pool& pool = file.pool();
  for (unsigned pass = 0; !done; ++pass) {
    wire::sleep_while(pool.requests, 0, 1);
    const uint32_t requests = pool.requests.exchange(0);
    drainer.drain(pass % 3 == 0);
    if ((requests & wire::starving) != 0 && file.block_count() < 2 * threads_at_once) file.grow(8);
    pool.passes.fetch_add(1);
    wire::wake(pool.passes);
  }
  drainer.drain(true);
}

Word count_records_in_order(const trace::ProcessFiles& files) {
  trace::ProcessReader reader(files);
  std::vector<Word> next(waves * threads_at_once);
  Word count = 0;
  trace::RecordMerger(reader).read(UINT64_MAX, [&](uint32_t, const trace::Record& record) {
    count += record.word(1) == next.at(record.word(0))++ ? 1 : 0;
    return true;
  });
  return count;
}

}  // namespace

int main() {
  const TemporaryDirectory folder;
  const trace::ProcessFiles files = trace::name_process(folder.path(), getpid());
  record::PoolFile pool(files);
  trace::ProcessWriter writer(files.with(trace::calls_extension));
  record::Drainer drainer(pool, writer);
  inject::process.pool = &pool.pool();
  inject::process.epoch = 1;
  std::atomic<bool> done = false;
  const std::jthread program(write_all, std::ref(done));
  drain_all(pool, drainer, done);
  const Word count = count_records_in_order(files);
  std::printf("%lu of %lu records arrived in order\n", count,
              waves * threads_at_once * records_each);
  return count == waves * threads_at_once * records_each ? 0 : 1;
}
