// Reads the kernels of HIP graphs for the mirror. Each function follows a call that succeeded.
#pragma once

#include "inject/graphs/mirror.h"
#include "inject/hip/api.h"

namespace gputap::inject::hip {

void graph_instantiated(hipGraphExec_t executable, hipGraph_t graph);
// `graph` is the child at `node` or, with a null node, the whole graph.
void graph_changed(hipGraphExec_t executable, hipGraphNode_t node, hipGraph_t graph);
void kernel_node_changed(hipGraphExec_t executable, hipGraphNode_t node,
                         const hipKernelNodeParams& parameters);

}  // namespace gputap::inject::hip
