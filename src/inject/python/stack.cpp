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

// What a piece of code means for module paths. It is kept in the low bits of the code's digest.
enum class Role : Word {
  none,
  module_call,
  method,
  constructor,
  backward,
  compiler,
  compiled_call
};
constexpr Word role_mask = 7;

Word first_local(Word frame) {
  return wire::untagged(OwnMemory::at<Word>(frame + layout.frame.locals));
}

// Of a method's frame. Zero if it is gone.
Word self_of(Word frame) {
  constexpr Word contents_offset = 16;
  const Word self = first_local(frame);
  const bool is_cell = self != 0 && type_name(type_of(self)) == "cell";
  return is_cell ? OwnMemory::at<Word>(self + contents_offset) : self;
}

// From 3.11 code knows its class. Before, only the name of its first argument tells.
bool is_method(Word code) {
  constexpr Word old_count_offset = 16, old_names_offset = 72;
  const bool is_old = layout.has_frame_objects();
  if (OwnMemory::at<uint32_t>(code + (is_old ? old_count_offset : layout.code.first_line - 16)) ==
      0)
    return false;
  LocalArray<char> text;
  append_text(text, is_old ? tuple_item(OwnMemory::at<Word>(code + old_names_offset), 0)
                           : OwnMemory::at<Word>(code + layout.code.name + sizeof(Word)));
  const std::string_view name(text.begin(), text.size());
  if (is_old) return name == "self";
  const size_t dot = name.rfind('.');
  return dot != std::string_view::npos && dot != 0 && name[dot - 1] != '>' && name.back() != '>';
}

Role role_of(Word code, std::string_view file, std::string_view name) {
  if (name == "_wrapped_call_impl" && file.ends_with("torch/nn/modules/module.py"))
    return Role::module_call;
  if (name == "_engine_run_backward") return Role::backward;
  if (file.ends_with(wire::torch_compiler_file)) return Role::compiler;
  if (file.ends_with("torch/_dynamo/eval_frame.py")) return Role::compiled_call;
  if (!is_method(code)) return Role::none;
  if (name == "__init__") return Role::constructor;
  // Such as `to` and `load_state_dict`, which do not run the module.
  const bool is_upkeep = name != "forward" && file.find("/torch/nn/") != std::string_view::npos;
  return is_upkeep ? Role::none : Role::method;
}

// Gathers the modules that are running, from the innermost frame outwards.
class RunningModules {
 public:
  explicit RunningModules(Gil gil) : gil_(gil) {}

  void add(Role role, Word frame, size_t depth) {
    if (role == Role::module_call) add_module(first_local(frame), 0);
    if (role == Role::method && !is_outside_backward_ && runs_on_module(frame))
      add_module(self_of(frame), depth);
    // A module that is being built has no place yet.
    if (role == Role::constructor && runs_on_module(frame))
      drop([](const Entry& each) { return each.method_depth != 0; });
    if (role == Role::backward) is_outside_backward_ = true;
    if (role == Role::compiler) entries_.resize(0);
    if (role == Role::compiled_call)
      drop([](const Entry& each) { return type_name(type_of(each.module)) == "GraphModule"; });
  }

  bool is_empty() const { return entries_.size() == 0; }
  // Of the innermost module's frame, from 1, if it was not entered by a call. Otherwise zero.
  size_t method_depth() const { return is_empty() ? 0 : entries_[0].method_depth; }
  Word path() const {
    LocalArray<Word> modules;
    for (size_t i = entries_.size(); i-- > 0;) modules.append(entries_[i].module);
    return module_path(modules, gil_);
  }

 private:
  struct Entry {
    Word module;
    size_t method_depth;
  };

  bool runs_on_module(Word frame) const {
    return self_of(frame) != 0 && is_module(self_of(frame), gil_);
  }
  void add_module(Word module, size_t method_depth) {
    if (!is_empty() && entries_[entries_.size() - 1].module == module) {
      if (method_depth == 0) entries_[entries_.size() - 1].method_depth = 0;
    } else if (module != 0) {
      entries_.append({module, method_depth});
    }
  }
  void drop(bool (*is_dropped)(const Entry&)) {
    entries_.resize(std::remove_if(entries_.begin(), entries_.end(), is_dropped) -
                    entries_.begin());
  }

  Gil gil_;
  LocalArray<Entry> entries_;
  bool is_outside_backward_ = false;
};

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
  id = (id & ~role_mask) | site_bit |
       word(role_of(code, {file.begin(), file.size()}, {name.begin(), name.size()}));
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

// The usual key does not tell apart the modules that one method runs on. For such a stack the memo
// has the depth of that frame, and the site is under this key.
__attribute__((noinline)) Word key_with_self(Word thread, Word key, size_t depth) {
  walk_stack(thread, [&](Word frame, Word /*code*/, uint32_t /*offset*/) {
    if (--depth == 0) key = mix(key, module_deaths.identity(self_of(frame)));
  });
  return key;
}

__attribute__((noinline)) Word record_stack(Word thread, Gil gil) {
  const KeepErrno keep_errno;
  LocalArray<wire::PythonFrame> frames;
  RunningModules modules(gil);
  const bool is_whole = walk_stack(thread, [&](Word frame, Word code, uint32_t offset) {
    // A process whose threads only wait in Python is not to get a trace.
    if (const wire::Pool* pool = attach(); pool == nullptr || pool->stopped.load() != 0) return;
    const Word id = record_code_object(code);
    frames.append({id, offset});
    const auto role = static_cast<Role>(id & role_mask);
    if (role == Role::module_call) module_call.store(code);
    modules.add(role, frame, frames.size());
  });
  if (frames.size() == 0) return 0;
  const Word path = modules.path();
  const Word site = digest(frames.begin(), frames.blob().size(), path) | site_bit;
  if (const Word recorded = mix(seed(Key::stack), site); memo.find(recorded) == 0) {
    record(wire::python_stack, {site, path, word(is_whole)}, {frames.blob()});
    memo.keep(recorded, site);
  }
  // A later call may have the GIL, and name what this one could not.
  if (path == 0 && !modules.is_empty()) return site;
  const Word key = key_of_frames(thread), depth = modules.method_depth();
  return memo.keep(depth != 0 ? key_with_self(thread, key, memo.keep(key, depth)) : key, site);
}

Word site_of_thread(Gil gil) {
  const Word thread = readable_thread();
  if (thread == 0) return 0;
  const Word key = key_of_frames(thread);
  Word known = memo.find(key);
  if ((known & site_bit) != 0) return known;
  if (known != 0) known = memo.find(key_with_self(thread, key, known));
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
