#include "binary/device_code.h"

#include "binary/amd/bundle.h"
#include "binary/amd/code_object.h"
#include "binary/bytes.h"
#include "binary/nvidia/cubin.h"
#include "binary/nvidia/fatbin.h"
#include "binary/nvidia/ptx.h"

namespace gputap::binary {
namespace {

template <typename Value>
void append(std::vector<Value>& list, std::vector<Value> more) {
  list.insert(list.end(), std::move_iterator(more.begin()), std::move_iterator(more.end()));
}

int machine_of(std::string_view bytes) {
  return ElfImage::matches(bytes) ? load<Elf64_Ehdr>(bytes).e_machine : EM_NONE;
}

// Bitcode and other forms that only a linker reads have no kernels to list.
std::vector<DeviceKernel> kernels_in(std::string_view code) {
  if (machine_of(code) == EM_CUDA) return nvidia::cubin_kernels(ElfImage(code));
  if (machine_of(code) == EM_AMDGPU) return amd::code_object_kernels(ElfImage(code));
  if (nvidia::is_ptx(code)) return nvidia::ptx_kernels(code);
  return {};
}

}  // namespace

bool is_host_binary(std::string_view bytes) {
  const int machine = machine_of(bytes);
  return machine != EM_NONE && machine != EM_CUDA && machine != EM_AMDGPU;
}

std::optional<std::vector<CodeImage>> code_images(std::string_view bytes) {
  if (nvidia::is_fatbin(bytes)) return nvidia::fatbin_images(bytes);
  if (amd::is_bundle(bytes)) return amd::bundle_images(bytes);
  if (is_host_binary(bytes)) {
    const ElfImage host(bytes);
    std::vector<CodeImage> images;
    for (const char* name : nvidia::fatbin_sections) {
      append(images, nvidia::fatbin_images(host.section_bytes(name)));
    }
    append(images, amd::bundle_images(host.section_bytes(amd::bundle_section)));
    return images;
  }
  if (ElfImage::matches(bytes) || nvidia::is_ptx(bytes)) return {{{.bytes = bytes}}};
  return std::nullopt;
}

std::vector<DeviceKernel> read_kernels(const CodeImage& image, std::string& buffer) {
  const std::string_view code = unpack(image, buffer);
  std::vector<DeviceKernel> kernels;
  if (amd::is_bundle(code)) {  // A bundle is packed as a whole.
    for (const CodeImage& part : amd::bundle_images(code)) append(kernels, kernels_in(part.bytes));
    return kernels;
  }
  kernels = kernels_in(code);
  if (!image.target.empty()) {
    for (DeviceKernel& found : kernels) found.kernel.targets = {image.target};
  }
  return kernels;
}

}  // namespace gputap::binary
