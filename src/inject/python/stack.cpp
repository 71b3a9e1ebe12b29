// A thread's frames cannot change while it is inside a call, so they are read without the GIL. The
// usual call only hashes their addresses. A site itself is a digest of the code's text, so code
// that is compiled again and again adds nothing to the trace.
#include "inject/python/stack.h"

#include <string_view>

#include "inject/python/module_paths.h"

namespace gputap::inject::python {
namespace {

// Like a native site, it is never zero.
constexpr Word site_bit = Word{1} << 62;

// The code of torch.nn.Module.__call__, whose first local is the module.
constinit std::atomic<Word> module_call{0};
// The low bits of a code's digest say what it means for module paths.
constexpr Word calls_module = 1;
constexpr Word recomputes = 2;

Word first_local(Word frame) {
  return wire::untagged(OwnMemory::at<Word>(frame + layout.frame.locals));
}

Word role_of(std::string_view file, std::string_view name) {
  if (name == "_wrapped_call_impl" && file.ends_with("torch/nn/modules/module.py"))
    return calls_module;
  return file.ends_with("torch/utils/checkpoint.py") ? recomputes : 0;
}

Word record_code_object(Word code) {
  const Word key = mix(seed(Key::code_object), code_deaths.identity(code));
  if (const Word known = memo.find(key)) return known;
  LocalArray<char> file, name;
  append_text(file, OwnMemory::at<Word>(code + layout.code.file));
  append_text(name, OwnMemory::at<Word>(code + layout.code.name));
  const Word first_line = OwnMemory::at<uint32_t>(code + layout.code.first_line);
  const Word table = OwnMemory::at<Word>(code + layout.code.lines);
  const BlobSource lines = own_bytes(reinterpret_cast<void*>(table + wire::python_bytes_offset),
                                     OwnMemory::at<Word>(table + wire::python_size_offset));
  Word id = first_line;
  for (const BlobSource& part : {file.blob(), name.blob(), lines})
    id = digest(part.data, part.size(), id);
  id = (id & ~(calls_module | recomputes)) | site_bit |
       role_of({file.begin(), file.size()}, {name.begin(), name.size()});
  if (const Word recorded = mix(seed(Key::code), id); memo.find(recorded) == 0) {
    record(wire::python_code, {id, layout.minor, first_line}, {file.blob(), name.blob(), lines});
    memo.keep(recorded, id);
  }
  return memo.keep(key, id);
}

Word key_of_frames(Word thread) {
  const Word call = module_call.load(std::memory_order_relaxed);
  Word key = seed(Key::frames);
  walk_stack(thread, [&](Word frame, Word code, uint32_t offset) {
    key = mix(key, code_deaths.identity(code, offset));
    if (code == call) key = mix(key, module_deaths.identity(first_local(frame)));
  });
  return key;
}

__attribute__((noinline)) Word record_stack(Word thread, Gil gil) {
  const KeepErrno keep_errno;
  LocalArray<wire::PythonFrame> frames;
  LocalArray<Word> modules;
  bool is_recomputed = false;
  const bool is_whole = walk_stack(thread, [&](Word frame, Word code, uint32_t offset) {
    // A process whose threads only wait in Python is not to get a trace.
    if (const wire::Pool* pool = attach(); pool == nullptr || pool->stopped.load() != 0) return;
    const Word id = record_code_object(code);
    frames.append({id, offset});
    if ((id & recomputes) != 0) is_recomputed = true;
    if ((id & calls_module) == 0 || first_local(frame) == 0) return;
    module_call.store(code);
    modules.append(first_local(frame));
    is_recomputed = false;
  });
  if (frames.size() == 0) return 0;
  std::ranges::reverse(modules);
  const Word key = key_of_frames(thread);
  const Word path = module_path(modules, is_recomputed, gil);
  const Word site = digest(frames.begin(), frames.blob().size(), path) | site_bit;
  if (const Word recorded = mix(seed(Key::stack), site); memo.find(recorded) == 0) {
    record(wire::python_stack, {site, path, word(is_whole)}, {frames.blob()});
    memo.keep(recorded, site);
  }
  // A later call may have the GIL, and name what this one could not.
  return path != 0 || modules.size() == 0 ? memo.keep(key, site) : site;
}

Word site_of_thread(Gil gil) {
  const Word thread = readable_thread();
  if (thread == 0) return 0;
  const Word known = memo.find(key_of_frames(thread));
  return known != 0 ? known : record_stack(thread, gil);
}

}  // namespace
}  // namespace gputap::inject::python

namespace gputap::inject {

Word python_site() {
  return python::thread_state.load() != nullptr ? python::site_of_thread(python::Gil::take) : 0;
}

Word join_python_stack(Word native_site) {
  using namespace python;
  const Word stack = native_site != 0 ? site_of_thread(Gil::if_held) : 0;
  if (stack == 0) return native_site;
  const Word site = mix(stack, native_site) | site_bit;
  if (const Word recorded = mix(seed(Key::joined), site); memo.find(recorded) == 0) {
    record(wire::joined_stack, {site, native_site, stack});
    memo.keep(recorded, site);
  }
  return site;
}

}  // namespace gputap::inject
