#include "inject/python/module_tree.h"

namespace gputap::inject::python {

constinit Deaths module_deaths{};

namespace {

constinit Word weak_references = 0;  // A dict, by the address of each living module that was named.
constinit ModuleTable holders{};     // By the address of the module that is held.
constinit std::atomic<Word> module_class{0};

Word forget_module(Word address, Word /*reference*/) {
  const Word module = api.number_in(address);
  module_deaths.count(module);
  api.retain(address);  // The result. Deleting the reference may free this function.
  if (is_running()) {
    const InterpreterTurn turn;
    LocalArray<Descendant> others;
    if (const Word holder = holders.find(module)) search_below(holder, 0, others);
    for (const Descendant& other : others) module_deaths.count(other.module);
    holders.erase(module);
  }
  api.delete_item(weak_references, address);
  return address;
}

// Other frameworks have a class of that name too.
bool is_module_class(Word type, Gil gil) {
  if (module_class.load() == 0 && type_name(type) == "Module" && can_call_api(gil)) {
    const InterpreterTurn turn;
    const Word file = api.item_named(api.imported(), "torch.nn.modules.module");
    const Word globals = file != 0 ? api.dict_of(file, nullptr) : 0;
    if (globals != 0) module_class.store(api.item_named(globals, "Module"));
    api.release(globals);
  }
  return type == module_class.load();
}

}  // namespace

bool is_module(Word object, Gil gil) {
  constexpr Word ancestors_offset = 344;
  const Word tuple = OwnMemory::at<Word>(type_of(object) + ancestors_offset);
  const Word count = tuple != 0 ? OwnMemory::at<Word>(tuple + wire::python_size_offset) : 0;
  for (Word i = 0; i < count; ++i) {
    if (is_module_class(tuple_item(tuple, i), gil)) return true;
  }
  return false;
}

void add_children(Descendants& found, size_t parent) {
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

size_t search_below(Word top, Word wanted, Descendants& found) {
  constexpr size_t most_modules = 1 << 20;
  found.resize(0);
  found.append({top});
  for (size_t at = 0; at < std::min(found.size(), most_modules); ++at) {
    const size_t first = found.size();
    add_children(found, at);
    for (size_t child = first; child < found.size(); ++child) {
      if (found[child].module == wanted) return child;
    }
  }
  return 0;
}

bool is_compiled_wrapper(Word module) { return type_name(type_of(module)) == "OptimizedModule"; }

Word uncompiled(Word module) {
  LocalArray<Descendant> found;
  if (is_compiled_wrapper(module) && found.append({module})) add_children(found, 0);
  return found.size() > 1 ? found[1].module : module;
}

Word watch_module(Word module) {
  constexpr int takes_one_argument = 8;
  static constexpr MethodDefinition callback{"forget_module", forget_module, takes_one_argument,
                                             ""};
  if (weak_references == 0) weak_references = api.new_dict();
  const Word address = weak_references != 0 ? api.number_from(module) : 0;
  if (address != 0 && api.item(weak_references, address) == 0) {
    const Word function = api.new_function(&callback, address, 0);
    const Word made = function != 0 ? api.new_weak_reference(module, function) : 0;
    if (made != 0) api.set_item(weak_references, address, made);
    api.release(made);
    api.release(function);
  }
  const Word reference = address != 0 ? api.item(weak_references, address) : 0;
  api.release(address);
  return reference;
}

Word ModuleTable::find(Word key) const {
  constexpr Word referent_offset = 16;
  const Word number = dict_ != 0 ? api.number_from(key) : 0;
  const Word reference = number != 0 ? api.item(dict_, number) : 0;
  api.release(number);
  const Word module = reference != 0 ? OwnMemory::at<Word>(reference + referent_offset) : 0;
  return module != 0 && type_name(type_of(module)) != "NoneType" ? module : 0;
}

void ModuleTable::keep(Word key, Word module) {
  if (dict_ == 0) dict_ = api.new_dict();
  const Word reference = watch_module(module), number = api.number_from(key);
  if (dict_ != 0 && reference != 0 && number != 0) api.set_item(dict_, number, reference);
  api.release(number);
}

void ModuleTable::erase(Word key) {
  const Word number = dict_ != 0 ? api.number_from(key) : 0;
  if (number != 0 && api.item(dict_, number) != 0) api.delete_item(dict_, number);
  api.release(number);
}

void note_holder(Word module, Word holder) { holders.keep(module, holder); }

}  // namespace gputap::inject::python
