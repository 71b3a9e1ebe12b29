// Only C functions of the stable API are called, on plain dicts. So no Python code runs, and
// torch.compile sees nothing.
#include "inject/python/module_paths.h"

#include <span>

#include "inject/python/interpreter.h"

namespace gputap::inject::python {

constinit Deaths module_deaths{};

namespace {

// Objects are passed as words.
template <typename Result = Word, typename... Arguments>
struct ApiFunction {
  const char* name;
  void* address = nullptr;

  Result operator()(Arguments... arguments) {
    if (address == nullptr) address = symbol(name);
    return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
  }
};

struct MethodDefinition {
  const char* name;
  Word (*function)(Word self, Word argument);
  int flags;
  const char* documentation;
};

constinit struct {
  ApiFunction<int> take_gil{"PyGILState_Ensure"};
  ApiFunction<void, int> release_gil{"PyGILState_Release"};
  ApiFunction<void, Word*, Word*, Word*> fetch_error{"PyErr_Fetch"};
  ApiFunction<void, Word, Word, Word> restore_error{"PyErr_Restore"};
  ApiFunction<int> disable_collector{"PyGC_Disable"};
  ApiFunction<int> enable_collector{"PyGC_Enable"};
  ApiFunction<void, Word> retain{"Py_IncRef"};
  ApiFunction<void, Word> release{"Py_DecRef"};
  ApiFunction<unsigned long, Word> type_flags{"PyType_GetFlags"};
  ApiFunction<Word, Word, void*> dict_of{"PyObject_GenericGetDict"};
  ApiFunction<> new_dict{"PyDict_New"};
  ApiFunction<Word, Word, const char*> item_named{"PyDict_GetItemString"};
  ApiFunction<Word, Word, Word> item{"PyDict_GetItem"};
  ApiFunction<int, Word, Word, Word> set_item{"PyDict_SetItem"};
  ApiFunction<int, Word, Word> delete_item{"PyDict_DelItem"};
  ApiFunction<int, Word, ssize_t*, Word*, Word*> next_item{"PyDict_Next"};
  ApiFunction<Word, Word> number_from{"PyLong_FromVoidPtr"};
  ApiFunction<Word, Word> number_in{"PyLong_AsVoidPtr"};
  ApiFunction<Word, const MethodDefinition*, Word, Word> new_function{"PyCFunction_NewEx"};
  ApiFunction<Word, Word, Word> new_weak_reference{"PyWeakref_NewRef"};
} api;

// The GIL, with the program's pending exception set aside. The collector is off where it can be, as
// it would run finalizers in the middle of the program's call.
class InterpreterTurn {
 public:
  InterpreterTurn() : gil_(api.take_gil()) {
    api.fetch_error(&type_, &value_, &traceback_);
    was_collecting_ = layout.minor >= 10 && api.disable_collector() != 0;
  }
  InterpreterTurn(const InterpreterTurn&) = delete;
  ~InterpreterTurn() {
    if (was_collecting_) api.enable_collector();
    api.restore_error(type_, value_, traceback_);
    api.release_gil(gil_);
  }

 private:
  int gil_;
  Word type_ = 0, value_ = 0, traceback_ = 0;
  bool was_collecting_;
};

Word type_of(Word object) { return OwnMemory::at<Word>(object + wire::python_type_offset); }

constinit Word weak_references = 0;  // A dict, by the address of each living module that was named.

Word forget_module(Word address, Word /*reference*/) {
  module_deaths.count(api.number_in(address));
  api.retain(address);  // The result. Deleting the reference may free this function.
  api.delete_item(weak_references, address);
  return address;
}

void watch_module(Word module) {
  constexpr int takes_one_argument = 8;
  static constexpr MethodDefinition callback{"forget_module", forget_module, takes_one_argument,
                                             ""};
  if (weak_references == 0) weak_references = api.new_dict();
  const Word address = weak_references != 0 ? api.number_from(module) : 0;
  if (address != 0 && api.item(weak_references, address) == 0) {
    const Word function = api.new_function(&callback, address, 0);
    const Word reference = function != 0 ? api.new_weak_reference(module, function) : 0;
    if (reference != 0) api.set_item(weak_references, address, reference);
    api.release(reference);
    api.release(function);
  }
  api.release(address);
}

Word record_path(Word parent, const char* name, size_t size) {
  const Word path = digest(name, size, parent) | 1;
  if (const Word recorded = mix(seed(Key::path), path); memo.find(recorded) == 0) {
    record(wire::module_path, {path, parent}, {own_bytes(name, size)});
    memo.keep(recorded, path);
  }
  return path;
}

Word path_by_class(Word parent, Word module) {
  const char* name = OwnMemory::at<const char*>(type_of(module) + type_name_offset);
  return record_path(parent, name, std::strlen(name));
}

struct Descendant {
  Word module;
  size_t parent;  // Its place in the list.
  Word name;
};

void add_children(Array<Descendant>& found, size_t parent) {
  constexpr unsigned long is_text = 1UL << 28;
  const Word attributes = api.dict_of(found[parent].module, nullptr);
  if (attributes == 0) return;  // A child may be None.
  const Word children = api.item_named(attributes, "_modules");
  Descendant child{0, parent, 0};
  for (ssize_t at = 0; children != 0 && api.next_item(children, &at, &child.name, &child.module);) {
    size_t above = parent;
    while (above != 0 && found[above].module != child.module) above = found[above].parent;
    const bool is_cycle = found[above].module == child.module;
    if (!is_cycle && (api.type_flags(type_of(child.name)) & is_text) != 0) found.append(child);
  }
  api.release(attributes);
}

Word path_through(const Array<Descendant>& found, size_t at, Word root_path) {
  if (at == 0) return root_path;
  LocalArray<char> name;
  append_text(name, found[at].name);
  return record_path(path_through(found, found[at].parent, root_path), name.begin(), name.size());
}

// The shortest way down from `ancestor`, or zero.
Word path_below(Word ancestor, Word ancestor_path, Word module) {
  constexpr size_t most_modules = 1 << 20;
  LocalArray<Descendant> found;
  found.append({ancestor, 0, 0});
  for (size_t at = 0; at < std::min(found.size(), most_modules); ++at) {
    const size_t first = found.size();
    add_children(found, at);
    for (size_t child = first; child < found.size(); ++child) {
      if (found[child].module == module) return path_through(found, child, ancestor_path);
    }
  }
  return 0;
}

// `paths` are those of all but the last module. One that no caller holds goes by its class.
Word name_module(std::span<const Word> modules, const Array<Word>& paths) {
  const InterpreterTurn turn;
  for (const Word module : modules) watch_module(module);
  for (size_t caller = modules.size() - 1; caller-- > 0;) {
    if (modules[caller] == modules.back() && paths[caller] != 0) return paths[caller];
    if (const Word path = path_below(modules[caller], paths[caller], modules.back())) return path;
  }
  const bool is_outermost = modules.front() == modules.back();
  return path_by_class(is_outermost ? 0 : paths[modules.size() - 2], modules.back());
}

Word home_key(Word module) { return mix(seed(Key::home), module_deaths.identity(module)); }

}  // namespace

Word module_path(const Array<Word>& modules, bool is_recomputed, Gil gil) {
  if (modules.size() == 0) return 0;
  // The outermost module has no part in the paths of others.
  LocalArray<Word> paths;
  Word path = is_recomputed ? memo.find(home_key(modules[0])) : 0;
  Word key = mix(seed(Key::pair), path);
  for (size_t count = 1; count <= modules.size(); ++count) {
    const Word module = modules[count - 1];
    key = mix(key, module_deaths.identity(module));
    const bool is_root = module == modules[0];
    if (count > 1 && is_root) path = paths[0];
    if (!is_root || (path == 0 && count == modules.size())) {
      path = memo.find(key);
      if (path == 0) {
        if (!is_running() || (gil == Gil::if_held && !holds_gil())) return 0;
        path = memo.keep(key, name_module({modules.begin(), count}, paths));
        if (!is_root && !is_recomputed) memo.keep(home_key(module), path);
      }
    }
    if (!paths.append(path)) return 0;
  }
  return path;
}

}  // namespace gputap::inject::python
