#include "record/recorder/pool_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statfs.h>

#include <algorithm>

#include "support/error.h"

namespace gputap::record {
namespace {

constexpr size_t first_blocks = 64;
static_assert(offsetof(wire::Pool, mailbox.bytes) <= 4096);
constexpr size_t mapping_bytes = wire::pool_bytes(wire::max_blocks);

}  // namespace

bool tsc_is_reliable() try {
  // The kernel gives the counter up as its clock source if it is not.
  static const bool reliable =
      read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource") == "tsc\n";
  return reliable;
} catch (const SystemError&) {
  return false;
}

// Only where writes through a mapping are known to work, and reserved space to stay reserved.
bool is_on_local_disk(const std::filesystem::path& directory) {
  constexpr long zfs = 0x2fc12fc1;
  constexpr std::array<long, 7> local{EXT4_SUPER_MAGIC,
                                      XFS_SUPER_MAGIC,
                                      BTRFS_SUPER_MAGIC,
                                      F2FS_SUPER_MAGIC,
                                      OVERLAYFS_SUPER_MAGIC,
                                      TMPFS_MAGIC,
                                      zfs};
  struct statfs system{};
  if (statfs(directory.c_str(), &system) != 0) return false;
  // Copy-on-write file systems need fresh space for each write, and raise SIGBUS without it.
  const bool copies_on_write = system.f_type == BTRFS_SUPER_MAGIC || system.f_type == zfs;
  const bool roomy = system.f_bavail * system.f_bsize > uint64_t{4} << 30;
  return std::ranges::count(local, system.f_type) > 0 && (!copies_on_write || roomy);
}

PoolFile::PoolFile(const trace::ProcessFiles& files) {
  size_t blocks = first_blocks;
  const std::filesystem::path path = files.with(trace::pool_extension);
  if (is_on_local_disk(path.parent_path())) {
    file_ = File(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666), path);
    in_trace_ = file_ && reserve(blocks);
    if (file_ && !in_trace_) unlink(path.c_str());
  }
  if (!in_trace_) {
    file_ = File(memfd_create("gputap-pool", MFD_CLOEXEC), "a pool in memory");
    // A limit on the size of files applies here too. One byte gives a whole page to count losses
    // in.
    while (blocks > 0 && !reserve(blocks)) blocks /= 2;
    if (blocks == 0 && ftruncate(file_.descriptor(), 1) != 0) {
      throw SystemError("allocate", file_.path());
    }
  }
  void* memory =
      mmap(nullptr, mapping_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.descriptor(), 0);
  if (memory == MAP_FAILED) throw SystemError("map", file_.path());
  pool_ = static_cast<wire::Pool*>(memory);
  madvise(pool_, wire::block_bytes, MADV_RANDOM);  // Reading ahead would only delay the first call.

  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&pool_->recorder_alive, &attributes);
  pthread_mutex_lock(&pool_->recorder_alive);
  pool_->uses_tsc = tsc_is_reliable() ? 1 : 0;
  pool_->magic = wire::pool_magic;
  publish_blocks(blocks);
}

PoolFile::~PoolFile() {
  pthread_mutex_unlock(&pool_->recorder_alive);
  munmap(pool_, mapping_bytes);
}

File PoolFile::open_for_process() const {
  File file(fmt::format("/proc/self/fd/{}", file_.descriptor()), O_RDWR);
  if (flock(file.descriptor(), LOCK_EX) != 0) throw SystemError("lock", file_.path());
  return file;
}

bool PoolFile::process_has_ended() const {
  return flock(file_.descriptor(), LOCK_SH | LOCK_NB) == 0;
}

// Without this, a write through the mapping on a full disk would raise SIGBUS in the program.
bool PoolFile::reserve(size_t blocks) const {
  errno = posix_fallocate(file_.descriptor(), 0, wire::pool_bytes(blocks));
  return errno == 0;
}

void PoolFile::publish_blocks(size_t count) {
  pool_->block_count.store(count);
  for (; block_count_ < count; ++block_count_) {
    pool_->free[block_count_ / 64].fetch_or(uint64_t{1} << block_count_ % 64);
  }
}

bool PoolFile::grow(size_t blocks) {
  const size_t count = std::min(block_count_ + blocks, wire::max_blocks);
  if (count == block_count_ || !reserve(count)) return false;
  publish_blocks(count);
  return true;
}

void PoolFile::free_block(uint32_t index) {
  const uint64_t bit = uint64_t{1} << index % 64;
  pool_->blocks()[index].used.store(0);
  pool_->blocks()[index].stream =
      0;  // Tells a thread that was interrupted that it has sealed this.
  pool_->sealed[index / 64].fetch_and(~bit);
  pool_->free[index / 64].fetch_or(bit);
}

void PoolFile::remove() {
  if (in_trace_) unlink(file_.path().c_str());
}

}  // namespace gputap::record
