/* Work on a stream: launches, copies and graphs of them, and the faults that tests inject. */
#include <cuda_runtime.h>

#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>
#include <vector>

struct EmulatedStream {
    cudaError_t fault; /* all later work is skipped until a wait has reported it */
};

typedef std::function<cudaError_t(cudaStream_t)> Work;

struct EmulatedGraph {
    std::vector<Work> nodes;
};

static std::atomic<cudaError_t> sticky_error;
static EmulatedStream default_stream;
static std::mutex binders_lock;
static std::map<const void *, emulator::Binder> binders;

void emulator::note_binder(const void *kernel, Binder binder)
{
    std::lock_guard<std::mutex> guard(binders_lock);
    binders[kernel] = binder;
}

static cudaError_t injected(const char *variable, std::atomic<int> *calls)
{
    const char *fault = getenv(variable);
    int call, code;
    return fault && sscanf(fault, "%d:%d", &call, &code) == 2 && ++*calls == call ? (cudaError_t)code
                                                                                  : cudaSuccess;
}

static Work kernel_work(const cudaKernelNodeParams *params)
{
    std::lock_guard<std::mutex> guard(binders_lock);
    std::function<void()> thread = binders.at(params->func)(params->func, params->kernelParams);
    return [thread, launch = *params](cudaStream_t stream) {
        static std::atomic<int> calls;
        cudaError_t refusal = injected("EMULATOR_FAIL_LAUNCH", &calls);
        if (!refusal && !stream->fault)
            emulator::run_grid(launch, thread);
        return refusal ? refusal : sticky_error.load();
    };
}

static Work copy_work(void *to, const void *from, size_t size, cudaMemcpyKind kind)
{
    return [=](cudaStream_t stream) {
        static std::atomic<int> calls;
        if (!stream->fault && kind == cudaMemcpyHostToDevice)
            stream->fault = injected("EMULATOR_FAIL", &calls);
        if (!stream->fault)
            memcpy(to, from, size);
        return sticky_error.load();
    };
}

static Work zero_work(const cudaMemsetParams *params)
{
    return [zero = *params](cudaStream_t) {
        memset(zero.dst, zero.value, zero.width);
        return sticky_error.load();
    };
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                             cudaStream_t stream)
{
    cudaKernelNodeParams params = {(void *)kernel, grid, block, (unsigned)shared, arguments};
    return kernel_work(&params)(stream);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t size, cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_work(dst, src, size, kind)(stream ? stream : &default_stream);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                              size_t height, cudaMemcpyKind, cudaStream_t)
{
    for (size_t y = 0; y < height; y++)
        memcpy((char *)dst + y * dst_pitch, (const char *)src + y * src_pitch, width);
    return sticky_error;
}

cudaError_t cudaMemsetAsync(void *dst, int value, size_t size, cudaStream_t stream)
{
    cudaMemsetParams params = {dst, 0, (unsigned)value, 1, size, 1};
    return zero_work(&params)(stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned)
{
    *stream = new EmulatedStream();
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    cudaError_t fault = stream->fault;
    if (fault == cudaErrorIllegalAddress)
        sticky_error = fault;
    if (fault != cudaErrorNotReady)
        stream->fault = cudaSuccess;
    return fault ? fault : sticky_error.load();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return cudaStreamQuery(stream ? stream : &default_stream);
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned)
{
    *graph = new EmulatedGraph();
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long)
{
    *executable = new EmulatedGraph(*graph);
    return cudaSuccess;
}

bool emulator::fences_each_node()
{
    return !getenv("EMULATOR_GRAPHS");
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream)
{
    if (!emulator::fences_each_node())
        fprintf(stderr, "a graph of %zu calls\n", graph->nodes.size());
    cudaError_t error = cudaSuccess;
    for (const Work &work : graph->nodes)
        error = error ? error : work(stream);
    return error;
}

/* Only a chain is emulated. */
static cudaError_t add(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before, size_t count,
                       Work work)
{
    *node = graph->nodes.size();
    graph->nodes.push_back(work);
    return (count ? *before + 1 : 0) == *node ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                                   size_t count, const cudaKernelNodeParams *params)
{
    return add(node, graph, before, count, kernel_work(params));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                                   size_t count, const cudaMemsetParams *params)
{
    return add(node, graph, before, count, zero_work(params));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                                     size_t count, void *dst, const void *src, size_t size,
                                     cudaMemcpyKind kind)
{
    return add(node, graph, before, count, copy_work(dst, src, size, kind));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                             const cudaKernelNodeParams *params)
{
    graph->nodes.at(node) = kernel_work(params);
    return cudaSuccess;
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,
                                             const cudaMemsetParams *params)
{
    graph->nodes.at(node) = zero_work(params);
    return cudaSuccess;
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t graph, cudaGraphNode_t node, void *dst,
                                               const void *src, size_t size, cudaMemcpyKind kind)
{
    graph->nodes.at(node) = copy_work(dst, src, size, kind);
    return cudaSuccess;
}
