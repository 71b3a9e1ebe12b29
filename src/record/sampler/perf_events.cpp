#include "record/sampler/perf_events.h"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "binary/bytes.h"
#include "support/text.h"

namespace gputap::record {
namespace {

using binary::load;

constexpr uint32_t stack_bytes = 16384;
constexpr size_t page_bytes = 4096;
// Rings are locked in memory, of which a user has little: 516 KiB a CPU, and then `ulimit -l`.
constexpr size_t most_ring_bytes = 512 << 10;
constexpr size_t least_ring_bytes = 64 << 10;
constexpr size_t most_bytes_in_all = 16 << 20;

// As the attributes below lay it out. The stack and then its used size follow.
struct SampleEvent {
  uint32_t pid;
  uint32_t thread;
  uint64_t time;
  uint64_t abi;
  uint64_t frame_pointer;
  uint64_t stack_pointer;
  uint64_t instruction_pointer;
  uint64_t stack_size;
};

struct MappingEvent {
  uint32_t pid;
  uint32_t thread;
  uint64_t start;
  uint64_t size;
  uint64_t file_offset;
};

// The clock is a software event, so it works in virtual machines and takes no hardware counter.
File open_event(int thread, int cpu, int64_t period_ns, bool wakes_for_each) {
  perf_event_attr event{
      .type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_TASK_CLOCK};
  event.sample_period = period_ns;
  event.wakeup_events = wakes_for_each ? 1 : 0;
  event.sample_type =
      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_regs_user = 1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;
  event.sample_stack_user = stack_bytes;
  event.exclude_kernel = event.exclude_hv = event.inherit = event.mmap = event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  const auto open = [&] {
    return static_cast<int>(
        syscall(SYS_perf_event_open, &event, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC));
  };
  event.inherit_thread = event.remove_on_exec = 1;
  const int descriptor = open();
  if (descriptor >= 0 || errno != EINVAL) return File(descriptor);
  event.inherit_thread = event.remove_on_exec = 0;  // Linux before 5.13.
  return File(open());
}

[[noreturn]] void refuse(int code) {
  throw Error(
      "CPU sampling is off: {}; allow it with 'sysctl kernel.perf_event_paranoid=2' and, in a "
      "container, '--cap-add PERFMON'",
      SystemError("call", "perf_event_open", code).what());
}

}  // namespace

// An event that new threads inherit needs a ring for each CPU.
PerfEvents::PerfEvents(int pid, int64_t period_ns, bool wakes_for_each) : pid_(pid) {
  const int cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
  ring_bytes_ =
      std::clamp(std::bit_floor(most_bytes_in_all / cpus), least_ring_bytes, most_ring_bytes);
  std::vector<int> threads;
  std::error_code gone;
  for (const auto& task :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid), gone))
    threads.push_back(parse_number<int>(task.path().filename().native()).value_or(pid));
  for (int cpu = 0; cpu < cpus; ++cpu) {
    const size_t first = events_.size();
    for (const int thread : threads) {
      File event = open_event(thread, cpu, period_ns, wakes_for_each);
      if (!event && (errno == ENODEV || errno == ESRCH)) continue;
      if (!event) refuse(errno);
      if (events_.size() == first) {
        add_ring(event);
      } else {
        ioctl(event.descriptor(), PERF_EVENT_IOC_SET_OUTPUT, rings_.back().descriptor);
      }
      events_.push_back(std::move(event));
    }
  }
}

void PerfEvents::Unmap::operator()(void* memory) const { munmap(memory, size); }

void PerfEvents::add_ring(const File& event) {
  for (; ring_bytes_ >= least_ring_bytes; ring_bytes_ /= 2) {
    const size_t size = page_bytes + ring_bytes_;
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, event.descriptor(), 0);
    if (memory != MAP_FAILED) return rings_.push_back({{memory, Unmap{size}}, event.descriptor()});
  }
  throw Error(
      "CPU sampling is off: too little memory may be locked; raise 'ulimit -l' or "
      "'sysctl kernel.perf_event_mlock_kb'");
}

size_t PerfEvents::capacity() const { return ring_bytes_ / stack_bytes - 1; }

std::vector<int> PerfEvents::descriptors() const {
  std::vector<int> all(rings_.size());
  std::ranges::transform(rings_, all.begin(), &Ring::descriptor);
  return all;
}

void PerfEvents::for_each_event(const Ring& ring, uint32_t type,
                                const std::function<void(std::string_view)>& visit) {
  const auto& control = *static_cast<const perf_event_mmap_page*>(ring.memory.get());
  const std::string_view data(static_cast<const char*>(ring.memory.get()) + control.data_offset,
                              control.data_size);
  for (uint64_t at = control.data_tail; at < ring.head;) {
    const auto header = load<perf_event_header>(data, at % data.size());
    if (header.size < sizeof header) return;
    std::string_view event = data.substr(at % data.size(), header.size);
    at += header.size;
    if (header.type != type) continue;
    if (event.size() < header.size)
      event = wrapped_.assign(event).append(data, 0, header.size - event.size());
    visit(event.substr(sizeof header));
  }
}

void PerfEvents::read(const std::function<void(CodeMapping)>& on_mapping,
                      const std::function<void(const RawSample&)>& on_sample) {
  const auto control = [](Ring& ring) {
    return static_cast<perf_event_mmap_page*>(ring.memory.get());
  };
  for (Ring& ring : rings_) {
    ring.head = std::atomic_ref(control(ring)->data_head).load(std::memory_order_acquire);
    for_each_event(ring, PERF_RECORD_LOST,
                   [&](std::string_view event) { lost_ += load<uint64_t>(event, 8); });
    for_each_event(ring, PERF_RECORD_MMAP, [&](std::string_view event) {
      const auto mapping = load<MappingEvent>(event);
      if (static_cast<int>(mapping.pid) != pid_) return;
      on_mapping({mapping.start, mapping.size, mapping.file_offset,
                  std::string(binary::string_at(event, sizeof mapping))});
    });
  }
  for (Ring& ring : rings_) {
    for_each_event(ring, PERF_RECORD_SAMPLE, [&](std::string_view event) {
      if (event.size() < sizeof(SampleEvent) + 8) return;  // It has no registers.
      const auto sample = load<SampleEvent>(event);
      if (static_cast<int>(sample.pid) != pid_) return;
      on_sample({sample.thread, sample.time, sample.frame_pointer, sample.stack_pointer,
                 sample.instruction_pointer,
                 event.substr(sizeof sample, load<uint64_t>(event, event.size() - 8))});
    });
    std::atomic_ref(control(ring)->data_tail).store(ring.head, std::memory_order_release);
  }
}

}  // namespace gputap::record
