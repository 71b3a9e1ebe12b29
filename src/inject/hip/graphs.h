// The kernels of each executable graph, read from its nodes when it is made or changed.
#pragma once

#include "inject/hip/launch_list.h"

namespace gputap::inject::hip {

void add_graph_launches(hipGraphExec_t executable, hipStream_t stream, LaunchList& list);

// These follow a call that succeeded.
void graph_instantiated(hipGraphExec_t executable, hipGraph_t graph);
void graph_updated(hipGraphExec_t executable, hipGraph_t graph);
void kernel_node_changed(hipGraphExec_t executable, hipGraphNode_t node,
                         const hipKernelNodeParams& parameters);
void child_graph_changed(hipGraphExec_t executable, hipGraphNode_t node, hipGraph_t child);
void node_enabled(hipGraphExec_t executable, hipGraphNode_t node, bool enabled);

void graph_destroying(hipGraphExec_t executable);

}  // namespace gputap::inject::hip
