// What an API must provide for its launches to be run again. Failures throw Error.
#pragma once

#include <memory>

#include "model/launch_reader.h"
#include "support/error.h"

namespace gputap::replay {

using model::Word;

class KernelFault : public Error {
  using Error::Error;
};

// The trace lacks what a launch needs. The fault is neither the user's nor the kernel's.
class NotCaptured : public Error {
  using Error::Error;
};

// What a kernel may read or write besides the memory that was captured.
struct HiddenState {
  std::vector<std::string> names{};  // As in "its variable count".
  bool is_certain = true;
};

// A kernel that is ready to run.
class Program {
 public:
  virtual ~Program() = default;

  // The address of one of its module's variables.
  virtual Word variable(const std::string& name);
  // Runs it to its end, and returns the nanoseconds that it took on the device.
  virtual int64_t run(const model::Launch& launch,
                      const std::vector<model::HeldArgument>& arguments) = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string device_name() = 0;
  // From the recorded code or, if a file is named, from that.
  virtual std::unique_ptr<Program> load(const model::Launch& launch,
                                        const std::filesystem::path& source) = 0;

  // Of the recorded kernel, once that is loaded.
  virtual HiddenState hidden_state(const model::Launch& launch) = 0;

  // Memory that is known by its address.
  virtual Word allocate(uint64_t size) = 0;
  // The handle of a buffer, image or sampler. Regions with the same `memory` share it.
  virtual Word create(const model::Buffer& buffer);
  // Frees what those two have made.
  virtual void release_all() = 0;

  // `place` is the handle, or the address of the region's first byte.
  virtual void write(const model::Buffer& buffer, Word place, std::string_view bytes) = 0;
  virtual void read(const model::Buffer& buffer, Word place, char* bytes) = 0;
};

struct DeviceChoice {
  std::string wanted;    // From the user: an index, or part of a name. May be empty.
  std::string recorded;  // The default, if this machine has it.

  // Throws Error, which lists the names.
  size_t among(const std::vector<std::string>& names, std::string_view api) const;
};

std::unique_ptr<Backend> open_backend(const std::string& api, const DeviceChoice& device);
std::unique_ptr<Backend> open_opencl(const DeviceChoice& device);
std::unique_ptr<Backend> open_cuda(const DeviceChoice& device);
std::unique_ptr<Backend> open_hip(const DeviceChoice& device);

// A function of a vendor's library, or of what is preloaded in its place.
void* find_function(std::initializer_list<const char*> libraries, const std::string& name);

}  // namespace gputap::replay
