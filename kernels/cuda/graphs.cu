#include "kernels/cuda/graphs.cuh"

#include <string.h>

#include <algorithm>

static void forget(Graph *graph)
{
    if (graph->executable)
        cudaGraphExecDestroy(graph->executable);
    if (graph->source)
        cudaGraphDestroy(graph->source);
    *graph = {};
}

void graphs_release(Graphs *graphs)
{
    for (Graph &graph : graphs->all)
        forget(&graph);
}

/* Sets the node in the executable graph, or adds it to the source if there is none yet. */
static cudaError_t set_node(Graph *graph, Recording &recorded, size_t index)
{
    const Call &call = recorded.calls[index];
    cudaGraphExec_t executable = graph->executable;
    cudaGraphNode_t *node = &graph->nodes[index], *before = index ? node - 1 : nullptr;
    if (call.kernel) {
        void *arguments[CALL_MAX_ARGUMENTS];
        recorded.point_to_arguments(call, arguments);
        cudaKernelNodeParams params = {(void *)call.kernel, call.grid, call.block, (unsigned)call.size_bytes,
                                       arguments};
        return executable ? cudaGraphExecKernelNodeSetParams(executable, *node, &params)
                          : cudaGraphAddKernelNode(node, graph->source, before, index > 0, &params);
    }
    if (!call.from) {
        cudaMemsetParams params = {call.to, 0, 0, 1, call.size_bytes, 1};
        return executable ? cudaGraphExecMemsetNodeSetParams(executable, *node, &params)
                          : cudaGraphAddMemsetNode(node, graph->source, before, index > 0, &params);
    }
    return executable ? cudaGraphExecMemcpyNodeSetParams1D(executable, *node, call.to, call.from,
                                                           call.size_bytes, call.direction)
                      : cudaGraphAddMemcpyNode1D(node, graph->source, before, index > 0, call.to, call.from,
                                                 call.size_bytes, call.direction);
}

/* For recordings whose calls are alike, and so have their arguments in the same places. */
static bool is_unchanged(const Recording &last, const Recording &recorded, size_t index)
{
    const Call &a = last.calls[index], &b = recorded.calls[index];
    return a.to == b.to && a.from == b.from && a.size_bytes == b.size_bytes &&
           !memcmp(&a.grid, &b.grid, sizeof a.grid) && !memcmp(&a.block, &b.block, sizeof a.block) &&
           std::equal(last.arguments.begin() + a.offsets[0], last.arguments.begin() + a.arguments_end,
                      recorded.arguments.begin() + a.offsets[0]);
}

static cudaError_t set_nodes(Graph *graph, Recording &recorded)
{
    cudaError_t error = graph->executable ? cudaSuccess : cudaGraphCreate(&graph->source, 0);
    for (size_t i = 0; i < recorded.calls.size() && !error; i++)
        if (!graph->executable || !is_unchanged(graph->last, recorded, i))
            error = set_node(graph, recorded, i);
    return error || graph->executable ? error
                                      : cudaGraphInstantiateWithFlags(&graph->executable, graph->source, 0);
}

static bool are_alike(const Call &a, const Call &b)
{
    return a.kernel == b.kernel && !a.from == !b.from && a.direction == b.direction;
}

/* NULL the first time, which is then noted in place of the graph that has been unused for longest. */
static Graph *find_graph(Graphs *graphs, const std::vector<Call> &calls)
{
    Graph *oldest = graphs->all;
    for (Graph &graph : graphs->all) {
        if (std::equal(calls.begin(), calls.end(), graph.last.calls.begin(), graph.last.calls.end(),
                       are_alike)) {
            graph.last_use = ++graphs->uses;
            return &graph;
        }
        oldest = graph.last_use < oldest->last_use ? &graph : oldest;
    }
    forget(oldest);
    oldest->last.calls = calls;
    oldest->last_use = ++graphs->uses;
    return nullptr;
}

void graphs_flush(Graphs *graphs, Stream *stream)
{
    Recording &recorded = stream->recorded;
    bool suits = !stream->error && recorded.calls.size() > 1 && recorded.calls.size() <= GRAPH_MAX_CALLS;
    Graph *graph = nullptr;
    if (suits)
        stream_record(stream, [&](Recording &) { graph = find_graph(graphs, recorded.calls); });
    if (graph && set_nodes(graph, recorded) == cudaSuccess) {
        stream->error = cudaGraphLaunch(graph->executable, stream->handle);
        std::swap(graph->last, recorded);
        recorded.clear();
    } else if (graph) { /* The calls themselves will show whether they are at fault. */
        forget(graph);
    }
    stream_flush(stream);
}
