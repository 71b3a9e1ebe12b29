// What the injected library uses and glibc 2.28 lacks. None of it is exported.
#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

pid_t gettid(void) { return (pid_t)syscall(SYS_gettid); }

int fstat(int descriptor, struct stat* status) {
  return (int)syscall(SYS_fstat, descriptor, status);
}

#pragma weak _dl_find_object

struct Search {
  ElfW(Addr) address;
  void* table;
};

static int search_object(struct dl_phdr_info* object, size_t size, void* argument) {
  (void)size;
  struct Search* search = argument;
  int is_inside = 0;
  search->table = NULL;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &object->dlpi_phdr[i];
    const ElfW(Addr) start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_GNU_EH_FRAME) search->table = (void*)start;
    if (segment->p_type == PT_LOAD && search->address - start < segment->p_memsz) is_inside = 1;
  }
  return is_inside;
}

// _dl_find_object, as far as the unwinder needs it.
int find_unwind_table(void* address, struct dl_find_object* result) {
  if (&_dl_find_object != NULL) return _dl_find_object(address, result);
  struct Search search = {(ElfW(Addr))address, NULL};
  if (!dl_iterate_phdr(search_object, &search)) return -1;
  *result = (struct dl_find_object){.dlfo_eh_frame = search.table};
  return 0;
}
