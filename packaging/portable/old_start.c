// Start-up for programs that must run before glibc 2.34. There their constructors do not run.

typedef int Start(void* main, int argc, char** argv, void* init, void* fini, void* loader_fini,
                  void* stack_end);
__attribute__((visibility("default"))) Start old_start_main;
__asm__(".symver old_start_main, __libc_start_main@GLIBC_2.2.5");

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name that the linker's --wrap looks for.
int __wrap___libc_start_main(void* main, int argc, char** argv, void* init, void* fini,
                             void* loader_fini, void* stack_end) {
  return old_start_main(main, argc, argv, init, fini, loader_fini, stack_end);
}
