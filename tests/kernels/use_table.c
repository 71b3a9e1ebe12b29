/* Prints the entry that a generated table has for each address that a program launches. */
#include <stdio.h>

#include "table.c"

static void print_entry(const void* address) {
  if (cuda_init_helper() != 0) return;
  for (int i = 0; i < cuda_get_nb_kernels(); ++i) {
    const struct kernel_lookup_s* kernel = &cuda_get_lookup_table()[i];
    if (kernel->address != address) continue;
    printf("%s:", kernel->name);
    for (int p = 0; p < kernel->nb_params; ++p) {
      printf(" %s %s;", kernel->params[p].type, kernel->params[p].name);
    }
    printf("\n");
  }
}

/* Stands in for the runtime's look-up, which each launch begins with. */
int __cudaGetKernel(void** handle, const void* address) {
  *handle = NULL;
  print_entry(address);
  return 0;
}
