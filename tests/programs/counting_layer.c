// An OpenCL layer that counts calls by their slot in the dispatch table, sharing no code with
// gputap. The counts lie in the mapped file $CALL_COUNTS, so that calls made during exit are there.
#include <CL/cl_layer.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { slots = sizeof(cl_icd_dispatch) / sizeof(void*), thunk_bytes = 32, thunks = 256 };
_Static_assert(slots <= thunks, "each slot needs a thunk");

__attribute__((used)) static unsigned long* counts;
__attribute__((used)) static void* targets[thunks];
extern char counting_thunks[] __attribute__((visibility("hidden")));

__asm__(
    ".pushsection .text\n"
    ".balign 32\n"
    "counting_thunks:\n"
    ".set slot, 0\n"
    ".rept 256\n"
    "mov counts(%rip), %r11\n"
    "lock incq 8 * slot(%r11)\n"
    "jmp *targets + 8 * slot(%rip)\n"
    ".balign 32\n"
    ".set slot, slot + 1\n"
    ".endr\n"
    ".popsection\n");

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value_size >= sizeof version) memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret != NULL) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  static void* table[slots];
  const size_t size = slots * sizeof *counts;
  const int file = open(getenv("CALL_COUNTS"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (ftruncate(file, size) != 0) abort();
  counts = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  *num_entries_ret = num_entries < slots ? num_entries : slots;
  memcpy(targets, target_dispatch, *num_entries_ret * sizeof *targets);
  for (size_t slot = 0; slot < slots; ++slot) table[slot] = counting_thunks + slot * thunk_bytes;
  *layer_dispatch_ret = (const cl_icd_dispatch*)table;
  return CL_SUCCESS;
}
