// The CPython in this process, if there is one. No Python header is used, so one build serves all.
#pragma once

#include <link.h>

#include <cstring>

#include "inject/core/containers.h"
#include "inject/python/memo.h"
#include "wire/python.h"

namespace gputap::inject::python {

// Null in a process without Python, which is all that its calls test.
extern constinit std::atomic<Word (*)()> thread_state;

// Has a library looked at as it starts, in case a program opens libpython itself.
void note_loaded_object(const dl_phdr_info& object);

// Tells the sampler, if there is one, where to find the stacks.
void answer_sampler();

// Null if the interpreter has no such symbol.
void* symbol(const char* name);

// The calling thread's state. Zero if it has none, or its frames cannot be read.
Word readable_thread();

// These hold once `readable_thread` has returned a thread.
extern constinit wire::PythonLayout layout;
extern constinit Deaths code_deaths;
bool holds_gil();
bool is_running();  // As opposed to starting or shutting down.

inline constexpr Word type_name_offset = 24;

struct OwnMemory {
  template <typename Value>
  static Value at(Word address) {
    Value value;
    std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return value;
  }
};

template <typename Visit>
bool walk_stack(Word thread, Visit visit) {
  OwnMemory memory;
  return wire::walk_python_stack(memory, layout, thread, visit);
}

// Appends a str in UTF-8.
void append_text(Array<char>& out, Word text);

}  // namespace gputap::inject::python
