/* Times the shipped passes, planned from real steps, beside NPP and a plain copy; prints Markdown.
 *
 *     bench-kernels [TEXT]     only the rows whose steps contain TEXT */
#include "kernels/core/sample.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/ops/op.h"
extern "C" {
#include "api/request_path.h"
#include "tests/unit/plans.h"
}
#include "tests/bench/kernels_npp.cuh"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>
#include <string>

namespace
{

constexpr Shape RGB = {3840, 2160, 3}, GREY = {3840, 2160, 1}, RGBA = {3840, 2160, 4}, LOGO = {600, 300, 4};
constexpr Shape GREY_16 = {3840, 2160, 1, SAMPLE_U16};
constexpr size_t MAX_PIXELS = 32 << 20;
constexpr int SAMPLES = 15;
/* Mean difference in levels, away from the rim, up to which NPP's picture counts as the same. Rounding down
 * in place of to the nearest makes 0.5; the input's noise alone is about 4. */
constexpr double SAME_PICTURE_LEVELS = 1;
constexpr int RIM_PIXELS = 16;

struct Row {
    std::string steps;
    Shape shape = RGB;
    NppJob job = NppJob::NONE;
    int size = 0;
};

const std::vector<Row> SAME_WORK = {
    {"blur:2", RGB, NppJob::GAUSSIAN, 13},
    {"box:15", RGB, NppJob::BOX, 15},
    {"conv:-1,0,1,-2,0,2,-1,0,1", RGB, NppJob::SOBEL},
    {"median:3", RGB, NppJob::MEDIAN, 3},
    {"median:5", RGB, NppJob::MEDIAN, 5},
    {"median:15", RGB, NppJob::MEDIAN, 15},
    {"median:3", GREY_16, NppJob::MEDIAN_16, 3},
    {"median:5", GREY_16, NppJob::MEDIAN_16, 5},
    {"median:7", GREY_16, NppJob::MEDIAN_16, 7},
    {"bilateral:2.6,30", RGB, NppJob::BILATERAL, 9},
    {"resize:1920x1080", RGB, NppJob::LANCZOS},
    {"perspective:200,100,3700,40,3800,2100,60,2000,size=3840x2160", RGB, NppJob::PERSPECTIVE},
    {"demosaic:rggb", GREY, NppJob::DEMOSAIC},
    {"absdiff:golden", RGB, NppJob::ABSDIFF},
};

const std::vector<Row> JOBS = {
    {"blur:2", {1920, 1080, 3}},
    {"blur:2", {640, 480, 3}},
    {"sobel", {2448, 2048, 1}},
    {"resize:640x", {4080, 3072, 3}},
    {"sharpen:1", {640, 482, 3}},
    {"fit:1200x1200/sharpen:0.8/flatten/overlay:logo,at=se,opacity=0.6", RGBA},
    {"median:3/sobel/threshold:otsu/close:5", {2448, 2048, 1}},
    {"border:23,0,0,41/crop:0,0,2448,2048/align:image", {2448, 2048, 1}},
    {"threshold:128/distance", {2448, 2048, 1}},
    {"threshold:128/split", {2448, 2048, 1}},
    {"gray/clahe:2/adaptive:51,15/redact:380,805,1000,60", {2480, 3508, 3}},
};

const std::vector<Row> POINT_STEPS = {
    {"gray"},
    {"invert"},
    {"brightness:1.2"},
    {"contrast:1.2"},
    {"gamma:2.2"},
    {"posterize:4"},
    {"saturation:1.5"},
    {"hue:90"},
    {"sepia"},
    {"threshold:128"},
    {"gamma:2.2/sepia/contrast:1.2"},
    {"gamma:2.2", GREY},
    {"sepia", RGBA},
    {"flatten", RGBA},
};

/* The first five have ten operations each. */
const std::vector<Row> FORMULAS = {
    {"calc:(abs(((x*0.00002-0.009)*x+1.9)*x-3)*0.98+x*0.02)"},
    {"calc:(clamp(128+1.5*(x-golden)*(1+0.002*abs(x-128)),16,235)-1)"},
    {"calc:(255*sqrt(x/255)*0.7+0.3*x*x/(x+20)-1)"},
    {"calc:(x.r*1.1-x.g*0.1),(x.g*1.05-4),(x.b*0.8+x.g*0.2-x.r*0.01)"},
    {"calc:(abs(((x*0.00002-0.009)*x+1.9)*x-3)*0.98+x*0.02)", GREY_16},
    {"calc:(255*pow(x/255,0.8))"},
};

const std::vector<Row> OTHER_STEPS = {
    {"sharpen:1"},
    {"emboss"},
    {"sobel"},
    {"sobel:x"},
    {"sobel:x", GREY},
    {"scharr"},
    {"laplacian"},
    {"canny:50,150"},
    {"canny:50,150", GREY},
    {"canny:0,300", GREY},
    {"open:5"},
    {"close:5"},
    {"tophat:31"},
    {"blackhat:31"},
    {"bilateral:8,30"},
    {"threshold:otsu"},
    {"normalize"},
    {"equalize"},
    {"clahe:2"},
    {"clahe:2", GREY},
    {"resize:640x"},
    {"resize:1920x,kernel=nearest"},
    {"resize:1920x,kernel=linear"},
    {"resize:1920x,kernel=cubic"},
    {"resize:5760x"},
    {"cover:1000x1000"},
    {"crop:101,101,3000,2000"},
    {"flip:h"},
    {"flip:v"},
    {"pad:4000x2400"},
    {"rotate:90"},
    {"rotate:180"},
    {"rotate:30"},
    {"undistort:3000,3000,1920,1080,-0.2,0.05,0,0"},
    {"hsv"},
    {"inrange:20,90,0,200,50,255"},
    {"divide:golden"},
    {"threshold:128/fillholes", GREY},
    {"open:15,shape=ellipse", GREY},
    {"open:51,1", GREY},
    {"overlay:logo"},
    {"pixelate:16"},
    {"redact:100,100,1000,400"},
    {"redact:100,100,1000,400,pixelate"},
    {"redact:100,100,1000,400,blur"},
    {"blur:2", GREY},
    {"blur:2", RGBA},
    {"blur:8", RGBA},
    {"box:15", RGBA},
    {"resize:1920x1080", RGBA},
    {"blur:2", GREY_16},
    {"blur:2", {3840, 2160, 3, SAMPLE_U16}},
    {"blur:2", {3840, 2160, 4, SAMPLE_U16}},
    {"sobel", GREY_16},
    {"threshold:otsu", GREY_16},
    {"resize:1920x1080", GREY_16},
    {"window:0,4095", GREY_16},
};

std::vector<Row> size_sweep()
{
    std::vector<Row> rows;
    for (std::string sigma : {"0.5", "1", "3", "5", "8", "9", "20", "50", "200"})
        rows.push_back({"blur:" + sigma});
    for (std::string name : {"box:", "erode:", "adaptive:"})
        for (std::string size : {"3", "7", "9", "31", "101", "255"})
            rows.push_back({name + size + (name == "adaptive:" ? ",5" : "")});
    for (std::string size : {"7", "9", "21", "31"})
        rows.push_back({"median:" + size});
    for (int size : {5, 9, 15}) {
        rows.push_back({"conv:2"});
        for (int i = 1; i < size * size; i++)
            rows.back().steps += "," + std::to_string(i % 7 - 2);
    }
    return rows;
}

void fail(const char *what, const char *cause)
{
    fprintf(stderr, "bench-kernels: %s: %s\n", what, cause);
    exit(1);
}

void check(cudaError_t status, const char *what)
{
    if (status != cudaSuccess)
        fail(what, cudaGetErrorString(status));
}

struct DeviceMemory {
    uint8_t *bytes;

    explicit DeviceMemory(size_t size_bytes)
    {
        check(cudaMalloc(&bytes, size_bytes), "allocating on the GPU");
    }

    ~DeviceMemory()
    {
        cudaFree(bytes);
    }

    void upload(const void *from, size_t size_bytes)
    {
        check(cudaMemcpy(bytes, from, size_bytes, cudaMemcpyHostToDevice), "uploading");
        check(cudaDeviceSynchronize(), "uploading");
    }
};

/* Slow waves, hard-edged patches and sensor noise: what histograms, medians and Canny meet in photographs. */
std::vector<uint8_t> picture(Shape shape)
{
    std::vector<uint8_t> bytes(shape_bytes(shape));
    Image image = image_at(bytes.data(), shape);
    std::minstd_rand random;
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++) {
            float wave = 50 * sinf(x * 0.011F + 3 * sinf(y * 0.007F));
            for (int c = 0; c < shape.channels; c++) {
                float level =
                    60 + wave + ((x + y / 3) / 97 * 37 + y / 71 * 59 + c * 23) % 120 + random() % 17;
                sample_store(&image, x * shape.channels + c, y,
                             (int)(level * (sample_white(shape.sample) / 255)));
            }
        }
    return bytes;
}

std::vector<uint8_t> download(const Image &image)
{
    std::vector<uint8_t> bytes(shape_bytes(image.shape));
    check(cudaDeviceSynchronize(), "running a kernel");
    check(cudaMemcpy(bytes.data(), image.pixels, bytes.size(), cudaMemcpyDeviceToHost), "downloading");
    return bytes;
}

double mean_difference(const Image &first, const Image &second)
{
    std::vector<uint8_t> a = download(first), b = download(second);
    int rim_bytes = RIM_PIXELS * first.shape.channels << first.shape.sample;
    uint64_t sum = 0, count = 0;
    for (int y = RIM_PIXELS; y < first.shape.height - RIM_PIXELS; y++)
        for (int i = rim_bytes; i < shape_row_bytes(first.shape) - rim_bytes; i++, count++)
            sum += abs(a[y * first.stride + i] - b[y * first.stride + i]);
    return (double)sum / count;
}

void print_averages(std::vector<double> speed_ups)
{
    size_t count = speed_ups.size();
    double log_sum = 0;
    for (double speed_up : speed_ups)
        log_sum += log(speed_up);
    std::sort(speed_ups.begin(), speed_ups.end());
    printf("\nOf the %zu speed-ups: geometric mean %.2f, median %.2f\n", count, exp(log_sum / count),
           (speed_ups[(count - 1) / 2] + speed_ups[count / 2]) / 2);
}

class Bench
{
  public:
    explicit Bench(const char *text) : wanted(text)
    {
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
        check(cudaEventCreate(&start), "creating an event");
        check(cudaEventCreate(&stop), "creating an event");
        logo.upload(picture(LOGO).data(), shape_bytes(LOGO));
        std::vector<uint8_t> other = picture(RGB);
        std::reverse(other.begin(), other.end());
        golden.upload(other.data(), other.size());
    }

    void print_table(const char *title, const std::vector<Row> &all_rows)
    {
        std::vector<Row> rows;
        std::copy_if(all_rows.begin(), all_rows.end(), back_inserter(rows),
                     [&](const Row &row) { return row.steps.find(wanted) != std::string::npos; });
        if (rows.empty())
            return;
        bool with_npp = rows[0].job != NppJob::NONE;
        printf("\n### %s\n\n| Steps | Image | filterd, us | Copy, us | Times the copy "
               "|%s\n|---|---|--:|--:|--:|%s\n",
               title, with_npp ? " Mean difference, levels | NPP, us | Speed-up |" : "",
               with_npp ? "--:|--:|--:|" : "");
        std::vector<double> speed_ups;
        for (const Row &row : rows)
            if (double speed_up = print_row(row); !std::isnan(speed_up))
                speed_ups.push_back(speed_up);
        if (!speed_ups.empty())
            print_averages(speed_ups);
    }

  private:
    std::string wanted;
    cudaStream_t stream;
    cudaEvent_t start, stop;
    DeviceMemory source{4 * MAX_PIXELS}, result{4 * MAX_PIXELS}, slot{32 * MAX_PIXELS};
    DeviceMemory tables{PLAN_MAX_TABLE_BYTES}, logo{shape_bytes(LOGO)}, golden{shape_bytes(RGB)};
    Shape loaded = {};

    double batch_us(const std::function<void()> &enqueue, int runs)
    {
        cudaEventRecord(start, stream);
        for (int i = 0; i < runs; i++)
            enqueue();
        cudaEventRecord(stop, stream);
        check(cudaEventSynchronize(stop), "running a kernel");
        check(cudaGetLastError(), "launching a kernel");
        float ms;
        cudaEventElapsedTime(&ms, start, stop);
        return 1000.0 * ms / runs;
    }

    /* Short jobs run in batches of about a millisecond, so that the events' own cost does not count. */
    double median_us(const std::function<void()> &enqueue)
    {
        batch_us(enqueue, 1);
        int runs = std::clamp((int)(1000 / batch_us(enqueue, 1)), 1, 50);
        double samples[SAMPLES];
        for (double &sample : samples)
            sample = batch_us(enqueue, runs);
        std::sort(samples, samples + SAMPLES);
        return samples[SAMPLES / 2];
    }

    /* A program as for the CPU, so with no copies, whose memory is all on the device. Returns its result. */
    Image plan_row(Program *program, const Row &row)
    {
        auto request = std::make_unique<Request>();
        Error err;
        request_init(request.get(), ROUTE_FILTER);
        bool is_golden = row.steps.find("golden") != std::string::npos;
        Cursor cursor = plan_without_pixels(program, row.shape, MAX_PIXELS),
               part = plan_beside(&cursor, is_golden ? RGB : LOGO);
        program->entries[cursor.image].borrowed = source.bytes;
        program->entries[part.image].borrowed = is_golden ? golden.bytes : logo.bytes;
        if (request_parse_path(request.get(), {(const uint8_t *)row.steps.data(), row.steps.size()}, &err) ||
            plan_steps(request.get(), &cursor, &part, &err) || program_lay_out(program, 0, &err))
            fail(row.steps.c_str(), err.detail);
        request_release(request.get());
        tables.upload(program->tables, program->entries[BUFFER_TABLES].node.out_bytes);
        program->place = {tables.bytes, slot.bytes};
        return program_io(program, cursor.image).dst;
    }

    void enqueue_program(const Program &program)
    {
        Stream queued = {stream};
        for (BufferId id = 0; id < program.count; id++) {
            const Entry &entry = program.entries[id];
            NodeIo io = program_io(&program, id);
            if (entry.phase == PHASE_IN_SLOT)
                entry.node.kernel->on_device(&io, entry.node.params, &queued);
        }
        stream_flush(&queued);
        check(queued.error, "launching a kernel");
    }

    struct NppResult {
        double us = NAN;         /* stays so unless a function gives the same picture */
        double difference = NAN; /* of the one that counts, or else the least */
    };

    NppResult run_npp(const Row &row, const Image &ours)
    {
        NppResult best;
        Image theirs = image_at(result.bytes, ours.shape);
        for (const NppCall &call : npp_calls(row.job, row.size, theirs, image_at(source.bytes, row.shape),
                                             image_at(golden.bytes, RGB), stream)) {
            check(cudaMemsetAsync(theirs.pixels, 0, shape_bytes(theirs.shape), stream), "clearing");
            if (int status = call(); status < 0) {
                fprintf(stderr, "bench-kernels: %s: an NPP function failed with %d\n", row.steps.c_str(),
                        status);
                continue;
            }
            double difference = mean_difference(ours, theirs);
            double us = difference <= SAME_PICTURE_LEVELS ? median_us(call) : NAN;
            if (std::isnan(best.us) ? !(best.difference < difference) : us < best.us)
                best = {us, difference};
        }
        return best;
    }

    /* Returns the speed-up over NPP. */
    double print_row(const Row &row)
    {
        Shape shape = row.shape;
        if (memcmp(&shape, &loaded, sizeof shape) != 0)
            source.upload(picture(loaded = shape).data(), shape_bytes(shape));
        Program program;
        Image out = plan_row(&program, row);
        double ours = median_us([&] { enqueue_program(program); });
        NppResult npp = run_npp(row, out);
        double copy = median_us([&] {
            cudaMemcpyAsync(result.bytes, source.bytes, shape_bytes(shape), cudaMemcpyDeviceToDevice, stream);
        });
        program_release(&program);

        const char *layouts[] = {"grey", "grey+alpha", "RGB", "RGBA"};
        size_t weights = std::count(row.steps.begin(), row.steps.end(), ',') + 1;
        std::string label =
            weights > 9 ? "`conv` of " + std::to_string(weights) + " weights" : "`" + row.steps + "`";
        printf("| %s | %dx%d %s%s | %.1f | %.1f | %.2f |", label.c_str(), shape.width, shape.height,
               layouts[shape.channels - 1], shape.sample ? ", 16 bits" : "", ours, copy, ours / copy);
        if (!std::isnan(npp.us))
            printf(" %.2f | %.1f | %.2f |", npp.difference, npp.us, npp.us / ours);
        else if (!std::isnan(npp.difference))
            printf(" %.2f | another picture | |", npp.difference);
        else if (row.job != NppJob::NONE)
            printf(" | not run | |");
        printf("\n");
        fflush(stdout);
        return npp.us / ours;
    }
};

} // namespace

int main(int argc, char **argv)
{
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0), "finding a GPU");
    printf("%s, CUDA %d.%d. Median of %d warm samples, timed with events.\n", device.name,
           CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, SAMPLES);
    Bench bench(argc > 1 ? argv[1] : "");
    bench.print_table("Beside NPP (the `conv` is Sobel in one direction, on three channels)", SAME_WORK);
    bench.print_table("The filters of whole jobs", JOBS);
    bench.print_table("Point steps", POINT_STEPS);
    bench.print_table("Formulas", FORMULAS);
    bench.print_table("Cost against size", size_sweep());
    bench.print_table("Other steps and layouts", OTHER_STEPS);
}
