// Linked into gputap's programs when they are built with sanitizers. See sanitize.cmake.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

// Reports go to files, since the recorder has no standard error, and the options are built in,
// since tests compare environments. The fuzzers look for leaks; here, drivers' would drown ours.
extern "C" const char* __asan_default_options() {
  return "log_path=" GPUTAP_REPORTS
         "/report:detect_leaks=0:verify_asan_link_order=0"
         // A test replays a kernel that crashes, and Oclgrind deletes images as plain buffers.
         ":handle_segv=0:new_delete_type_mismatch=0";
}
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }

// A helper limits its own memory, which the sanitizer's shadow alone would exceed.
extern "C" int __wrap_setrlimit(int /*resource*/, const void* /*limit*/) { return 0; }

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
