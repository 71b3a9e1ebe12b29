// Modules and libraries, from real cubins and fatbins.
#include <elf.h>
#include <fatbinary_section.h>

#include <cstring>
#include <span>
#include <utility>

#include "driver.h"

using namespace stand_in;

namespace {

template <typename Value>
Value read(const char* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// The image itself, or the first cubin of the fatbin that it wraps.
std::string cubin_in(const void* image) {
  const auto* bytes = static_cast<const char*>(image);
  if (read<int>(bytes) == FATBINC_MAGIC) {
    constexpr uint16_t cubin_kind = 2;
    const char* entry = reinterpret_cast<const char*>(read<__fatBinC_Wrapper_t>(bytes).data) + 16;
    while (read<uint16_t>(entry) != cubin_kind)
      entry += read<uint32_t>(entry + 4) + read<uint64_t>(entry + 8);
    bytes = entry + read<uint32_t>(entry + 4);
  }
  const auto header = read<Elf64_Ehdr>(bytes);
  return {bytes, std::max(header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr),
                          header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr))};
}

void read_slots(CUfunc_st& function, const char* info, size_t size) {
  constexpr char has_body = 4;
  constexpr char parameter = 0x17;
  constexpr char large_parameter = 0x45;
  for (const char* item = info; item < info + size;
       item += 4 + (item[0] == has_body ? read<uint16_t>(item + 2) : 0)) {
    if (item[1] != parameter && item[1] != large_parameter) continue;
    const auto word = read<uint32_t>(item + 12);
    function.slots.emplace(function.slots.begin(), read<uint16_t>(item + 10),
                           item[1] == parameter ? word >> 18 : word & 0xffff);
  }
}

void read_cubin(CUmod_st& module) {
  const char* bytes = module.cubin.data();
  const auto header = read<Elf64_Ehdr>(bytes);
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(bytes + header.e_shoff),
                           header.e_shnum);
  for (const Elf64_Shdr& section : sections) {
    const std::string name = bytes + sections[header.e_shstrndx].sh_offset + section.sh_name;
    if (const std::string prefix = ".nv.info."; name.starts_with(prefix)) {
      const std::string symbol = name.substr(prefix.size());
      module.kernels[symbol] = {true, &module, symbol, {}};
      module.functions[symbol] = {false, &module, symbol, {}};
      read_slots(module.functions[symbol], bytes + section.sh_offset, section.sh_size);
    }
    for (size_t at = 0; section.sh_type == SHT_SYMTAB && at < section.sh_size;
         at += sizeof(Elf64_Sym)) {
      const auto symbol = read<Elf64_Sym>(bytes + section.sh_offset + at);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT) continue;
      module.variables[bytes + sections[section.sh_link].sh_offset + symbol.st_name].resize(
          symbol.st_size);
    }
  }
}

// The bytes are good only during the callback.
void tell_module(CUpti_CallbackId id, CUmodule module) {
  std::string cubin = module->cubin;
  CUpti_ModuleResourceData data{module->id, cubin.size(), cubin.data()};
  tell_resource(id, &data);
  explicit_bzero(cubin.data(), cubin.size());
}

CUmodule load(CUmodule module) {
  static uint32_t last_id = 22;
  if (module->id != 0) return module;
  module->id = ++last_id;
  tell_module(CUPTI_CBID_RESOURCE_MODULE_LOADED, module);
  return module;
}

CUmodule unloaded = nullptr;

// The handles of the module that was unloaded last are used again.
CUmodule make_module(const void* image) {
  CUmodule module = unloaded != nullptr ? std::exchange(unloaded, nullptr) : new CUmod_st;
  module->id = 0;
  if (read_ptx(*module, image)) return module;
  module->cubin = cubin_in(image);
  read_cubin(*module);
  return module;
}

CUfunction as_function(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }
CUmodule as_module(CUlibrary library) { return reinterpret_cast<CUmodule>(library); }

}  // namespace

CUfunction stand_in::loaded(CUfunction function) {
  return &load(function->module)->functions.at(function->symbol);
}

DRIVER_API(cuModuleLoadData, (CUmodule * module, const void* image), module, image) {
  return give(module, load(make_module(image)));
}

DRIVER_API(cuModuleUnload, (CUmodule module), module) {
  tell_module(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, module);
  return give(&unloaded, module);
}

DRIVER_API(cuModuleGetFunction, (CUfunction * function, CUmodule module, const char* name),
           function, module, name) {
  return module->functions.contains(name) ? give(function, &module->functions[name])
                                          : CUDA_ERROR_NOT_FOUND;
}

DRIVER_API(cuModuleGetGlobal_v2,
           (CUdeviceptr * address, size_t* size, CUmodule module, const char* name), address, size,
           module, name) {
  if (!module->variables.contains(name)) return CUDA_ERROR_NOT_FOUND;
  *size = module->variables[name].size();
  return give(address, reinterpret_cast<CUdeviceptr>(module->variables[name].data()));
}

DRIVER_API(cuTexObjectCreate,
           (CUtexObject * texture, const CUDA_RESOURCE_DESC* resource,
            const CUDA_TEXTURE_DESC* reading, const CUDA_RESOURCE_VIEW_DESC* view),
           texture, resource, reading, view) {
  static CUtexObject count = 0;
  return give(texture, ++count);
}

DRIVER_API(cuSurfObjectCreate, (CUsurfObject * surface, const CUDA_RESOURCE_DESC* resource),
           surface, resource) {
  static CUsurfObject count = 0;
  return give(surface, ++count);
}

DRIVER_API(cuLibraryLoadData,
           (CUlibrary * library, const void* code, CUjit_option* jit, void** jit_values,
            unsigned jit_count, CUlibraryOption* options, void** values, unsigned count),
           library, code, jit, jit_values, jit_count, options, values, count) {
  CUmodule module = make_module(code);
  const char* loading = std::getenv("CUDA_MODULE_LOADING");
  if (loading != nullptr && std::strcmp(loading, "EAGER") == 0) load(module);
  return give(library, reinterpret_cast<CUlibrary>(module));
}

DRIVER_API(cuLibraryGetModule, (CUmodule * module, CUlibrary library), module, library) {
  return give(module, load(as_module(library)));
}

DRIVER_API(cuLibraryGetKernel, (CUkernel * kernel, CUlibrary library, const char* name), kernel,
           library, name) {
  return give(kernel, reinterpret_cast<CUkernel>(&as_module(library)->kernels.at(name)));
}

DRIVER_API(cuKernelGetFunction, (CUfunction * function, CUkernel kernel), function, kernel) {
  return as_function(kernel)->is_kernel ? give(function, loaded(as_function(kernel)))
                                        : CUDA_ERROR_INVALID_HANDLE;
}

DRIVER_API(cuKernelGetAttribute,
           (int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device), value,
           attribute, kernel, device) {
  loaded(as_function(kernel));
  return give(value, 0);
}

DRIVER_API(cuKernelGetLibrary, (CUlibrary * library, CUkernel kernel), library, kernel) {
  if (!as_function(kernel)->is_kernel) return CUDA_ERROR_INVALID_HANDLE;
  return give(library, reinterpret_cast<CUlibrary>(as_function(kernel)->module));
}

DRIVER_API(cuFuncGetModule, (CUmodule * module, CUfunction function), module, function) {
  return function->is_kernel ? CUDA_ERROR_INVALID_HANDLE : give(module, function->module);
}

DRIVER_API(cuFuncGetName, (const char** name, CUfunction function), name, function) {
  return function->is_kernel ? CUDA_ERROR_INVALID_HANDLE : give(name, function->symbol.c_str());
}

DRIVER_API(cuFuncGetParamInfo, (CUfunction function, size_t index, size_t* offset, size_t* size),
           function, index, offset, size) {
  int version = 0;
  cuDriverGetVersion(&version);
  if (version < 12040) return CUDA_ERROR_NOT_SUPPORTED;
  if (function->is_kernel) return CUDA_ERROR_INVALID_HANDLE;
  if (index >= function->slots.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = function->slots[index].first;
  return give(size, function->slots[index].second);
}

DRIVER_API(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute attribute, int value),
           function, attribute, value) {
  return CUDA_SUCCESS;
}
