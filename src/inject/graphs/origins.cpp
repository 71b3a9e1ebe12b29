#include "inject/graphs/origins.h"

#include "inject/torch/operators.h"

namespace gputap::inject {
namespace {

struct NodeOrigin {
  wire::LaunchOrigin origin{};
  Word arguments_digest = 0;  // Of those that `arrays` are for.
  Array<KnownArray> arrays{};
};

constinit pthread_mutex_t origins_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit HandleMap<NodeOrigin> node_origins;

Word digest_of_arguments(const GraphKernel& kernel) {
  return digest(kernel.arguments.begin(), kernel.arguments.size());
}

void copy_origin(const void* node, const void* copy) {
  const Lock lock(origins_mutex);
  const NodeOrigin* from = node_origins.find(node);
  NodeOrigin* to = from != nullptr ? node_origins.find_or_add(copy) : node_origins.find(copy);
  if (to == nullptr || to == from) return;
  to->arrays.release();
  *to = from != nullptr ? NodeOrigin{from->origin, from->arguments_digest} : NodeOrigin{};
  if (from != nullptr) to->arrays.append(from->arrays.begin(), from->arrays.size());
}

}  // namespace

wire::LaunchOrigin origin_at(Word site) {
  const Word operator_site = torch::current_operator_site();
  return {operator_site != 0 ? operator_site : site, torch::current_operator()};
}

void node_made(const GraphApi& api, void* node, Word site) {
  NodeOrigin made{origin_at(site)};
  GraphKernel kernel;
  if (inspecting() && api.kind_of(node) == NodeKind::kernel && api.read_kernel(node, kernel)) {
    made.arguments_digest = digest_of_arguments(kernel);
    find_arrays(kernel.arguments.blob(), made.arrays);
  }
  kernel.release();
  const Lock lock(origins_mutex);
  if (NodeOrigin* known = node_origins.find_or_add(node)) std::swap(*known, made);
  made.arrays.release();
}

void graph_copied(const GraphApi& api, void* graph, void* copy) {
  LocalArray<void*> nodes;
  LocalArray<void*> copies;
  if (graph == nullptr || copy == nullptr || !api.list_nodes(graph, nodes) ||
      !api.list_nodes(copy, copies) || nodes.size() != copies.size())
    return;
  for (size_t i = 0; i < nodes.size(); ++i) {
    copy_origin(nodes[i], copies[i]);
    if (api.kind_of(nodes[i]) == NodeKind::child)
      graph_copied(api, api.child_of(nodes[i]), api.child_of(copies[i]));
  }
}

void recall_origin(const void* node, GraphKernel& kernel) {
  const Lock lock(origins_mutex);
  const NodeOrigin* known = node_origins.find(node);
  if (known == nullptr) return;
  kernel.origin = known->origin;
  if (known->arrays.size() != 0 && known->arguments_digest == digest_of_arguments(kernel))
    kernel.arrays.append(known->arrays.begin(), known->arrays.size());
}

}  // namespace gputap::inject
