#include "inject/core/modules.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "inject/core/writer.h"

namespace gputap::inject {
namespace {

BlobSource build_id(const dl_phdr_info& object) {
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE || segment.p_align != 4) continue;
    const auto* at = reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr);
    for (const char* end = at + segment.p_memsz; at + sizeof(Elf64_Nhdr) <= end;) {
      const auto* note = reinterpret_cast<const Elf64_Nhdr*>(at);
      const char* data = at + sizeof *note + (note->n_namesz + 3) / 4 * 4;
      if (note->n_type == NT_GNU_BUILD_ID) return checked_bytes(data, note->n_descsz);
      at = data + (note->n_descsz + 3) / 4 * 4;
    }
  }
  return {};
}

}  // namespace

LoadedObject object_at(Word address) {
  const auto keep_if_holds = [](dl_phdr_info* info, size_t, void* argument) {
    auto& wanted = *static_cast<LoadedObject*>(argument);
    LoadedObject object{UINT64_MAX, 0, *info};
    bool holds = false;  // Other libraries may lie between the segments of ld.so.
    for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      holds = holds || wanted.start - (info->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
      object.start = std::min(object.start, info->dlpi_addr + segment.p_vaddr);
      object.end = std::max(object.end, info->dlpi_addr + segment.p_vaddr + segment.p_memsz);
    }
    if (!holds) return 0;
    wanted = object;
    return 1;
  };
  LoadedObject object{address, 0, {}};
  return dl_iterate_phdr(keep_if_holds, &object) != 0 ? object : LoadedObject{};
}

bool nth_object(size_t position, dl_phdr_info& object) {
  std::pair<size_t, dl_phdr_info&> cursor(position, object);
  const auto keep = [](dl_phdr_info* info, size_t, void* argument) {
    auto& [skip, kept] = *static_cast<decltype(cursor)*>(argument);
    kept = *info;
    return skip-- == 0 ? 1 : 0;
  };
  return dl_iterate_phdr(keep, &cursor) != 0;
}

size_t object_count() {
  size_t count = 0;
  dl_iterate_phdr([](dl_phdr_info*, size_t, void* sum) { return ++*static_cast<size_t*>(sum), 0; },
                  &count);
  return count;
}

void record_module(Word address) {
  const LoadedObject object = object_at(address);
  if (object.end == 0) return;
  const char* name = *object.info.dlpi_name != '\0' ? object.info.dlpi_name : "/proc/self/exe";
  const Word key = digest(name, std::strlen(name), object.start);
  if (is_recorded(key)) return;
  char* path = realpath(name, nullptr);
  record(wire::module, {object.start, object.end, object.info.dlpi_addr},
         {own_text(path != nullptr ? path : name), build_id(object.info)});
  std::free(path);
  mark_recorded(key);
}

}  // namespace gputap::inject
