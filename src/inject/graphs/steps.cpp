#include "inject/graphs/steps.h"

#include <utility>

#include "inject/graphs/origins.h"

namespace gputap::inject {

void Steps::read(const GraphApi& api, void* graph, const void* top) {
  api_ = &api;
  can_be_cut_ = inspecting() && process.pool->inspection.mode.load() != wire::Inspection::none;
  add_graph(graph, top);
}

bool Steps::has_collective(void* node) const {
  const NodeKind kind = api_->kind_of(node);
  if (kind != NodeKind::child) return kind == NodeKind::kernel && api_->is_collective(node);
  LocalArray<void*> inner;
  return api_->list_nodes(api_->child_of(node), inner) &&
         std::ranges::any_of(inner, [this](void* each) { return has_collective(each); });
}

// Each node comes after those that it depends on, and otherwise as it was made.
bool Steps::put_in_order(const Array<void*>& nodes, Array<Ordered>& ordered) {
  struct Numbered {
    void* node;
    size_t index;
    bool is_placed;
    size_t last_collective = 0;  // That it is or waits for, numbered from one.
  };
  LocalArray<Numbered> numbered;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!numbered.append({nodes[i], i, false})) return false;
  }
  std::ranges::sort(numbered, {}, &Numbered::node);
  const auto find = [&](void* node) {
    Numbered* found = std::ranges::lower_bound(numbered, node, {}, &Numbered::node);
    return found != numbered.end() && found->node == node ? found : nullptr;
  };
  LocalArray<void*> waiting;  // A stack.
  LocalArray<void*> needed;
  size_t collectives = 0;
  if (!waiting.append(nodes.begin(), nodes.size())) return false;
  std::ranges::reverse(waiting);
  while (waiting.size() != 0) {
    Numbered& next = *find(waiting.end()[-1]);
    const size_t depth = waiting.size();
    if (!next.is_placed && !api_->list_dependencies(next.node, needed)) return false;
    Word place = next.index;
    for (size_t i = next.is_placed ? 0 : needed.size(); i-- > 0;) {
      const Numbered* other = find(needed[i]);
      if (other == nullptr || (!other->is_placed && !waiting.append(other->node))) return false;
      place = digest(&other->index, sizeof other->index, place);
      next.last_collective = std::max(next.last_collective, other->last_collective);
    }
    if (waiting.size() != depth) continue;
    waiting.resize(depth - 1);
    if (std::exchange(next.is_placed, true)) continue;
    has_branches_ |= ordered.size() != 0 && std::ranges::count(needed, ordered.end()[-1].node) == 0;
    if (can_be_cut_ && has_collective(next.node)) {
      // Collectives on parallel branches may need each other, or meet their peers in another order.
      if (next.last_collective != collectives) keep_whole();
      next.last_collective = ++collectives;
    }
    if (!ordered.append({next.node, place})) return false;
  }
  return true;
}

void* Steps::copy_of(void* graph, const void* top) {
  void* copy = api_->copy(graph);
  if (copy == nullptr || copies_.append({top, copy})) return copy;
  api_->destroy_graph(copy);
  return nullptr;
}

void Steps::add_graph(void* graph, const void* top) {
  LocalArray<void*> nodes;
  LocalArray<Ordered> ordered;
  if (graph == nullptr || !api_->list_nodes(graph, nodes)) return keep_whole();
  if (!inspecting() || !put_in_order(nodes, ordered)) {
    keep_whole();
    ordered.resize(0);
    for (void* node : nodes) ordered.append({node, 0});
  }
  const auto is_bound = [this](void* node) { return api_->kind_of(node) == NodeKind::bound; };
  // The program may change or destroy its graph as soon as this call returns.
  void* source =
      can_be_cut_ && std::ranges::none_of(nodes, is_bound) ? copy_of(graph, top) : nullptr;
  if (source == nullptr) keep_whole();
  for (const auto& [node, place] : ordered) {
    const NodeKind kind = api_->kind_of(node);
    Step step{node, top != nullptr ? top : node, place, kind == NodeKind::kernel};
    has_waiting_node_ |= kind == NodeKind::waiting;
    if (can_be_cut_) step.copy = api_->find_in_copy(node, step.source = source);
    if (step.copy == nullptr) keep_whole();
    if (kind == NodeKind::child || kind == NodeKind::empty) {
      if (can_be_cut_ && !api_->remove(step.copy)) keep_whole();
      if (kind == NodeKind::child) add_graph(api_->child_of(node), step.top);
      continue;
    }
    if (!step.is_kernel && !inspecting()) continue;
    const bool is_read = !step.is_kernel || api_->read_kernel(node, step.kernel);
    if (step.is_kernel) recall_origin(node, step.kernel);
    if (is_read && steps_.append(step)) continue;
    step.kernel.release();
    keep_whole();
  }
}

void Steps::replace(const void* top, Steps& fresh) {
  Step* next = fresh.begin();
  can_be_cut_ &= fresh.can_be_cut_;
  has_branches_ |= fresh.has_branches_;
  for (Step& old : steps_) {
    if (top != nullptr && old.top != top) continue;
    // A driver pairs nodes by their dependencies. If that is not by position, we cannot follow.
    if (next == fresh.end() || next->place != old.place) keep_whole();
    if (next == fresh.end()) break;
    next->node = old.node;
    next->top = old.top;
    next->enabled = old.enabled;
    std::swap(old, *next++);
  }
  if (next != fresh.end()) keep_whole();
  // `fresh` is left with what is to be destroyed.
  std::swap(copies_, fresh.copies_);
  const auto stays = [top](const Copy& copy) { return top != nullptr && copy.top != top; };
  for (const Copy& copy : fresh.copies_) {
    if (stays(copy)) copies_.append(copy);
  }
  fresh.copies_.resize(std::ranges::remove_if(fresh.copies_, stays).begin() -
                       fresh.copies_.begin());
}

// A copy keeps all that the API knows of a node, whatever its kind. Halving makes n log n copies of
// nodes in all, where a copy of the whole for each would make n squared.
bool Steps::cut(std::span<Step*> together) {
  Step& first = *together[0];
  if (together.size() == 1) return (first.executable = api_->instantiate(first.source)) != nullptr;
  void* second = copy_of(first.source, first.top != first.node ? first.top : nullptr);
  LocalArray<void*> spare;
  if (second == nullptr || !spare.resize(together.size())) return false;
  const size_t half = together.size() / 2;
  for (size_t i = 0; i < together.size(); ++i) {
    spare[i] = api_->find_in_copy(together[i]->copy, second);
    if (spare[i] == nullptr) return false;
    if (i < half) continue;
    std::swap(spare[i], together[i]->copy);
    together[i]->source = second;
  }
  return std::ranges::all_of(spare, [this](void* node) { return api_->remove(node); }) &&
         cut(together.first(half)) && cut(together.subspan(half));
}

bool Steps::cut() {
  // On one stream, a node could wait for a branch that has yet to be launched.
  if (has_branches_ && has_waiting_node_) keep_whole();
  LocalArray<Step*> together;
  for (Step* step = begin(); step != end() && can_be_cut_; ++step) {
    if (step->executable != nullptr) continue;
    together.resize(0);
    for (Step* other = step; other != end(); ++other) {
      if (other->source == step->source && !together.append(other)) keep_whole();
    }
    can_be_cut_ = can_be_cut_ && cut({together.begin(), together.size()});
  }
  return can_be_cut_;
}

void Steps::release(bool destroys) {
  for (Step& step : steps_) {
    step.kernel.release();
    if (destroys && step.executable != nullptr) api_->destroy_executable(step.executable);
  }
  for (const Copy& copy : copies_) {
    if (destroys) api_->destroy_graph(copy.graph);
  }
  steps_.release();
  copies_.release();
  *this = {};
}

}  // namespace gputap::inject
