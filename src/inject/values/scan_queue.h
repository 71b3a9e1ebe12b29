// What an API must provide for data to be scanned on its devices.
#pragma once

#include <string_view>

#include "inject/values/device.h"
#include "inject/values/scan_job.h"

namespace gputap::inject {

inline constexpr const char* scan_kernel_name = "gputap_scan";
// The kernel for "opencl", "ptx" or an AMD chip such as "gfx942". Null if it was not built for
// that.
const char* scan_code_for(std::string_view target);

// Device memory of our own.
struct Scratch {
  void* handle = nullptr;  // Null if there is none.
  wire::Region::Kind kind{};
  Word size = 0;
  void* queue = nullptr;
  void (*free)(const Scratch& scratch) = nullptr;

  Source source() const { return {{kind, 0, 0, 0, word(handle), size, 0, size}, handle}; }
  void release() {
    if (handle != nullptr) free(*this);
    handle = nullptr;
  }
};

struct LocalScratch : Scratch {
  LocalScratch() = default;
  explicit LocalScratch(const Scratch& scratch) : Scratch(scratch) {}
  LocalScratch(const LocalScratch&) = delete;
  ~LocalScratch() { release(); }
};

enum class ScanKernelState { untried, loading, proved, failed };

// Its commands run in order, after the work that was waited for.
class ScanQueue {
 public:
  // Whether so many bytes are to be scanned here. The first time, it loads the kernel and has it
  // prove itself.
  bool is_chosen_for(Word bytes);

  // Whether the kernel may read it. A wrong yes would be a fault in the program's context.
  virtual bool reaches(const Source& source) = 0;
  virtual Scratch allocate(size_t size) = 0;
  virtual bool launch(const Source& data, const ScanJob& job, Word pieces, const Scratch& copy,
                      const Scratch& results) = 0;
  // These two return once the bytes have arrived.
  virtual bool upload(const Scratch& to, const void* bytes, size_t size) = 0;
  virtual bool download(const Scratch& from, Word offset, void* bytes, size_t size) = 0;

 protected:
  ~ScanQueue() = default;

  // Of the kernel in this context. Null where it is not to be used now.
  virtual std::atomic<ScanKernelState>* kernel_state() = 0;
  virtual bool shares_host_memory() { return false; }
  virtual bool may_load_now() { return true; }
  virtual bool load() = 0;
};

}  // namespace gputap::inject
