#include "inject/python/module_paths.h"

#include <cstdio>
#include <span>

namespace gputap::inject::python {
namespace {

// Set in the path of a model whose name is left out of the paths of its modules.
constexpr Word is_implied = 2;

// An outermost module that no other is known to hold.
struct Model {
  Word number;  // Among the living ones of its class, from 1.
  bool has_implied_name;
};
constinit Array<Model> models{};
constinit ModuleTable model_modules{};   // By their places in `models`.
constinit ModuleTable path_owners{};     // By path.
constinit ModuleTable implied_models{};  // By the paths of their children.

Word path_id(Word parent, const Array<char>& name) {
  return (digest(name.begin(), name.size(), parent) & ~is_implied) | 1;
}

Word record_path(Word parent, const Array<char>& name) {
  if ((parent & is_implied) != 0) parent = 0;
  const Word path = path_id(parent, name);
  if (const Word recorded = mix(seed(Key::path), path); memo.find(recorded) == 0) {
    record(wire::module_path, {path, parent}, {name.blob()});
    memo.keep(recorded, path);
  }
  return path;
}

Word path_by_class(Word parent, Word module, Word number = 1) {
  const std::string_view type = type_name(type_of(module));
  LocalArray<char> name;
  name.append(type.data(), type.size());
  if (std::array<char, 24> suffix{}; number > 1)
    name.append(suffix.data(), std::snprintf(suffix.data(), suffix.size(), "#%lu", number));
  return record_path(parent, name);
}

Word path_through(const Descendants& found, size_t at, Word top_path) {
  if (at == 0) return top_path;
  const Word parent = path_through(found, found[at].parent, top_path);
  if (is_compiled_wrapper(found[found[at].parent].module)) return parent;
  LocalArray<char> name;
  append_text(name, found[at].name);
  return record_path(parent, name);
}

// A neighbour that had this path has moved, so it is named again, and then displaces the next.
Word claim_path(const Descendants& found, size_t at, Word top_path) {
  const Word path = path_through(found, at, top_path), module = found[at].module;
  if (is_compiled_wrapper(found[found[at].parent].module)) return path;
  const Word owner = path_owners.find(path);
  for (const Descendant& other : found) {
    if (other.module == owner && owner != module && other.parent == found[at].parent)
      module_deaths.count(owner);
  }
  path_owners.keep(path, module);
  note_holder(module, found[found[at].parent].module);
  return path;
}

Word path_of_model(size_t place) {
  const Model model = models[place];
  const Word module = model_modules.find(place);
  if (module == 0) return 0;
  return path_by_class(0, module, model.number) | (model.has_implied_name ? is_implied : 0);
}

// The path of the model that is `module` or holds it, or zero. `at` is the module's place in
// `found`.
Word find_in_models(Word module, Descendants& found, size_t& at) {
  for (size_t place = 0; place < models.size(); ++place) {
    const Word top = model_modules.find(place);
    at = top != 0 && top != module ? search_below(top, module, found) : 0;
    if (at != 0 || top == module) return path_of_model(place);
  }
  return 0;
}

// `layers[:3]` makes a new container each time, which stands for `layers`.
Word path_as_slice(Word module) {
  LocalArray<Descendant> own, found;
  if (type_name(type_of(module)) == "Sequential" && own.append({module})) add_children(own, 0);
  size_t at = 0;
  const Word model = own.size() > 1 ? find_in_models(own[1].module, found, at) : 0;
  if (model == 0 || at == 0) return 0;
  const auto is_in_whole = [&](const Descendant& child) {
    return std::ranges::any_of(found, [&](const Descendant& other) {
      return other.module == child.module && other.name == child.name &&
             other.parent == found[at].parent;
    });
  };
  return std::all_of(own.begin() + 1, own.end(), is_in_whole)
             ? path_through(found, found[at].parent, model)
             : 0;
}

Word known_path(Word module) {
  LocalArray<Descendant> found;
  size_t at = 0;
  const Word model = find_in_models(module, found, at);
  if (model == 0) return path_as_slice(module);
  return at != 0 ? claim_path(found, at, model) : model;
}

// Whether its children's names say enough: none is a number, or is taken by another model.
bool claim_implied_name(const Descendants& tree) {
  LocalArray<Word> paths;
  for (size_t at = 1; at < tree.size() && tree[at].parent == 0; ++at) {
    LocalArray<char> name;
    append_text(name, tree[at].name);
    const Word path = path_id(0, name), owner = implied_models.find(path);
    const bool is_number = name.size() != 0 && name[0] >= '0' && name[0] <= '9';
    if (is_number || (owner != 0 && std::ranges::count(tree, owner, &Descendant::module) == 0))
      return false;
    paths.append(path);
  }
  for (const Word path : paths) implied_models.keep(path, tree[0].module);
  return true;
}

Word add_model(Word module) {
  LocalArray<Descendant> tree;
  search_below(module, 0, tree);
  size_t free_place = models.size();
  for (size_t place = 0; place < models.size(); ++place) {
    // What ran alone before may turn out to be a part of this one.
    const Word other = model_modules.find(place);
    if (other != 0 && std::ranges::count(tree, other, &Descendant::module) == 0) continue;
    model_modules.erase(place);
    free_place = place;
  }
  Model model{1, claim_implied_name(tree)};
  for (;; ++model.number) {
    const Word owner = path_owners.find(path_by_class(0, module, model.number));
    if (owner == 0 || owner == module) break;
  }
  path_owners.keep(path_by_class(0, module, model.number), module);
  if (free_place == models.size() && !models.append(model)) return 0;
  models[free_place] = model;
  model_modules.keep(free_place, module);
  return path_of_model(free_place);
}

// `paths` are those of all but the last module. One that nothing holds goes by its class.
Word name_module(std::span<const Word> modules, const Array<Word>& paths) {
  const InterpreterTurn turn;
  watch_module(modules.back());
  const Word module = uncompiled(modules.back());
  LocalArray<Descendant> found;
  for (size_t caller = paths.size(); caller-- > 0;) {
    if (uncompiled(modules[caller]) == module) return paths[caller];
    if (const size_t at = search_below(modules[caller], modules.back(), found))
      return claim_path(found, at, paths[caller]);
  }
  if (const Word path = known_path(module)) return path;
  return paths.size() != 0 ? path_by_class(paths[paths.size() - 1], module) : add_model(module);
}

}  // namespace

Word module_path(const Array<Word>& modules, Gil gil) {
  LocalArray<Word> paths;
  Word path = 0, key = seed(Key::pair);
  for (const Word module : modules) {
    key = mix(key, module_deaths.identity(module));
    path = memo.find(key);
    if (path == 0 && can_call_api(gil))
      path = memo.keep(key, name_module({modules.begin(), paths.size() + 1}, paths));
    if (path == 0 || !paths.append(path)) return 0;
  }
  return path & ~is_implied;
}

}  // namespace gputap::inject::python
