// Opens a module that only its own RUNPATH leads to, and lists the files that are then loaded.
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static int list(struct dl_phdr_info* object, size_t size, void* unused) {
  (void)size, (void)unused;
  const char* name = strrchr(object->dlpi_name, '/');
  if (name != NULL && strcmp(name, "/libgputap.so") != 0) puts(name);
  return 0;
}

int main(void) {
  if (dlopen("no_such_library.so", RTLD_NOW) == NULL) puts(dlerror());
  void* module = dlopen("liblinked_module.so", RTLD_NOW);
  return module != NULL ? ((int (*)(void))dlsym(module, "main"))() + dl_iterate_phdr(list, NULL)
                        : 2;
}
