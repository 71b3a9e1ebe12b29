// What is known of a kernel only while the program puts it in a graph: its site and operator, and
// how far its pointers reach. By the time that the graph runs, those tensors may be long freed.
#pragma once

#include "inject/graphs/api.h"

namespace gputap::inject {

// The origin of what this thread is adding to a graph or a command buffer.
wire::LaunchOrigin origin_at(Word site);

void node_made(const GraphApi& api, void* node, Word site);
// Nodes of the copy get the origins of those at the same positions.
void graph_copied(const GraphApi& api, void* graph, void* copy);
// Fills in the kernel's origin and arrays.
void recall_origin(const void* node, GraphKernel& kernel);

}  // namespace gputap::inject
