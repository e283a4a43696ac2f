/* A slot's CUDA graphs. Requests with the same steps and codecs call the same kernels. From the second of
 * them on, the sizes and arguments that differ are set in a graph, which costs the host far less than
 * launching each. */
#ifndef KERNELS_CUDA_GRAPHS_CUH
#define KERNELS_CUDA_GRAPHS_CUH

#include "kernels/cuda/stream.cuh"

/* These bound what the driver keeps for a slot's graphs. */
enum { SLOT_GRAPHS = 8, GRAPH_MAX_CALLS = 64 };

struct Graph {
    Recording last; /* the calls as they are set now; their kernels and kinds identify the graph */
    cudaGraph_t source;
    cudaGraphExec_t executable; /* NULL while such calls have been seen only once */
    cudaGraphNode_t nodes[GRAPH_MAX_CALLS];
    uint64_t last_use;
};

struct Graphs {
    Graph all[SLOT_GRAPHS];
    uint64_t uses;
};

/* Does what stream_flush() does. */
void graphs_flush(Graphs *graphs, Stream *stream);

void graphs_release(Graphs *graphs);

#endif
