#include "inject/python/interpreter.h"

#include <dlfcn.h>
#include <sys/prctl.h>

#include <cstdio>
#include <cstdlib>

#include "inject/core/binding.h"

namespace gputap::inject::python {

constinit std::atomic<Word (*)()> thread_state{nullptr};
constinit wire::PythonLayout layout{};
constinit Deaths code_deaths{};

namespace {

constexpr Word type_deallocator_offset = 48;

enum class Trust { unchecked, readable, unknown };
constinit std::atomic<Trust> trust{Trust::unchecked};

constinit void* interpreter_scope = nullptr;
constinit Word runtime = 0;
constinit Word code_type = 0;
constinit Word text_type = 0;
int (*is_initialized)() = nullptr;
Word (*state_with_gil)() = nullptr;
void (*deallocate_code)(Word) = nullptr;
constinit std::array<char, 32> version{};

template <typename Function>
void look_up(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(symbol(name));
}

// Symbols are looked up here, as the loader's lock may be held for good by the time of a call.
void adopt_interpreter(void* scope) {
  if (thread_state.load() != nullptr) return;
  interpreter_scope = scope;
  Word (*state)() = nullptr;
  look_up(state, "PyGILState_GetThisThreadState");
  if (state == nullptr) return;
  const char* (*version_text)() = nullptr;
  look_up(version_text, "Py_GetVersion");
  look_up(is_initialized, "Py_IsInitialized");
  code_type = word(symbol("PyCode_Type"));
  text_type = word(symbol("PyUnicode_Type"));
  if (version_text == nullptr || is_initialized == nullptr) return;
  std::sscanf(version_text(), "%31s", version.data());
  const wire::PythonLayout* known =
      std::strncmp(version.data(), "3.", 2) == 0
          ? wire::python_layout(std::strtoul(&version[2], nullptr, 10))
          : nullptr;
  if (known != nullptr) layout = *known;
  look_up(state_with_gil,
          layout.minor >= 13 ? "PyThreadState_GetUnchecked" : "_PyThreadState_UncheckedGet");
  runtime = word(symbol("_PyRuntime"));
  thread_state.store(state);
  answer_sampler();
}

__attribute__((constructor)) void find_linked_interpreter() {
  const KeepErrno keep_errno;
  adopt_interpreter(RTLD_DEFAULT);
}

struct CheckedMemory {
  template <typename Value>
  static Value at(Word address) {
    return peek(reinterpret_cast<const Value*>(address));
  }
};

bool has_type(Word object, Word type) {
  return CheckedMemory::at<Word>(object + wire::python_type_offset) == type;
}

// Free-threaded builds, and those that trace references, have longer headers on their objects.
bool is_known_build() {
  if (layout.minor == 0 || state_with_gil == nullptr) return false;
  const Word name = CheckedMemory::at<Word>(code_type + type_name_offset);
  return CheckedMemory::at<std::array<char, 5>>(name) == std::to_array("code");
}

void count_and_deallocate_code(Word code) {
  code_deaths.count(code);
  deallocate_code(code);
}

void watch_code_objects() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    auto& slot = *reinterpret_cast<decltype(deallocate_code)*>(code_type + type_deallocator_offset);
    deallocate_code = slot;
    std::atomic_ref(slot).store(count_and_deallocate_code);
  });
}

// The first stack is read with care, to see that the layout is this build's.
Trust check_layout(Word thread) {
  if (!is_known_build()) return Trust::unknown;
  bool is_sound = true, is_empty = true;
  CheckedMemory memory;
  wire::walk_python_stack(memory, layout, thread, [&](Word, Word code, uint32_t) {
    is_empty = false;
    is_sound = is_sound && has_type(code, code_type);
    // A file's name may be of a subclass of str, but a function's hardly is.
    is_sound = is_sound && has_type(CheckedMemory::at<Word>(code + layout.code.name), text_type);
  });
  if (is_empty) return Trust::unchecked;
  if (!is_sound) return Trust::unknown;
  watch_code_objects();
  return Trust::readable;
}

__attribute__((noinline)) bool becomes_readable(Word thread) {
  const KeepErrno keep_errno;
  if (trust.load() == Trust::unchecked) {
    if (const Trust found = check_layout(thread); found != Trust::unchecked) trust.store(found);
  }
  if (trust.load() != Trust::unknown) return trust.load() == Trust::readable;
  static constinit std::atomic<uint32_t> told_in_epoch{0};
  if (attach() != nullptr && told_in_epoch.exchange(process.epoch.load()) != process.epoch.load()) {
    std::array<char, 192> text{};
    std::snprintf(text.data(), text.size(),
                  "call sites have no Python lines, as this Python %s is not a default build of "
                  "CPython 3.%u to 3.%u",
                  version.data(), wire::python_layouts.front().minor,
                  wire::python_layouts.back().minor);
    record_notice(text.data());
  }
  return false;
}

}  // namespace

void note_loaded_object(const dl_phdr_info& object) {
  if (thread_state.load() != nullptr || std::strstr(object.dlpi_name, "libpython") == nullptr)
    return;
  // Never closed, so that our pointers stay good if the program closes its own handle.
  if (void* library = dlopen(object.dlpi_name, RTLD_LAZY | RTLD_NOLOAD)) adopt_interpreter(library);
}

void answer_sampler() {
  if (thread_state.load() == nullptr || process.pool == nullptr ||
      process.pool->stopped.load() != 0)
    return;
  wire::SampledPython& answer = process.pool->python;
  // In another namespace, the sampler's pid would be some other process's.
  if (answer.process != getpid() || !is_known_build()) return;
  watch_code_objects();
  prctl(PR_SET_PTRACER, answer.sampler);  // Yama lets only ancestors read a process unasked.
  answer.runtime = runtime;
  answer.code_type = code_type;
  answer.code_deaths = word(&code_deaths);
  answer.minor.store(layout.minor);
}

void* symbol(const char* name) {
  void* address = plain_dlsym(interpreter_scope, name);
  if (address == nullptr) dlerror();
  return address;
}

bool is_running() { return is_initialized() != 0; }

bool holds_gil() { return state_with_gil != nullptr && state_with_gil() == thread_state.load()(); }

Word readable_thread() {
  const Word thread = thread_state.load(std::memory_order_acquire)();
  // Shutting down frees the states of all other threads, even of those that are inside a call.
  if (thread == 0 || (!is_running() && !holds_gil())) return 0;
  return trust.load(std::memory_order_acquire) == Trust::readable || becomes_readable(thread)
             ? thread
             : 0;
}

void append_text(Array<char>& out, Word text) {
  OwnMemory memory;
  wire::read_python_text(memory, layout, text,
                         [&](const char* bytes, size_t count) { out.append(bytes, count); });
}

}  // namespace gputap::inject::python
