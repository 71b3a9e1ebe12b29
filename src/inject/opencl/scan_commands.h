#pragma once

#include "inject/opencl/event_chain.h"
#include "inject/values/scan_queue.h"

namespace gputap::inject::opencl {

// The scanning kernel on a queue whose work has been waited for.
class ScanCommands final : public ScanQueue, EventChain {
 public:
  explicit ScanCommands(cl_command_queue queue) : EventChain(queue, 0, nullptr) {}
  ScanCommands(const ScanCommands&) = delete;
  ~ScanCommands();

  bool reaches(const Source& source) override;
  Scratch allocate(size_t size) override;
  bool launch(const Source& data, const ScanJob& job, Word pieces, const Scratch& copy,
              const Scratch& results) override;
  bool upload(const Scratch& to, const void* bytes, size_t size) override;
  bool download(const Scratch& from, Word offset, void* bytes, size_t size) override;

 private:
  std::atomic<ScanKernelState>* kernel_state() override;
  bool shares_host_memory() override;
  bool load() override;
  bool make_kernel();
  cl_context context() const;
  cl_device_id device() const;

  cl_kernel kernel_ = nullptr;  // Its arguments are this thread's alone.
  size_t group_size_ = 0;
};

}  // namespace gputap::inject::opencl
