/* Finds each segment's tokens and lists their symbols; the last block of a group to finish builds the group's
 * code. */
#include "kernels/codecs/png/huffman.cuh"
#include "kernels/codecs/png/listing.cuh"
#include "kernels/codecs/png/repeats.cuh"

static __device__ __forceinline__ void add_adler(const Piece &piece, PngSums *sums)
{
    uint32_t sum = 0, by_position = 0;
#pragma unroll
    for (int w = 0; w < PIECE_WORDS; w++) {
        sum = __dp4a(piece.words[w], 0x01010101u, sum);
        by_position = __dp4a(piece.words[w], 0x03020100u + 0x04040404u * w, by_position);
    }
    /* A piece sums to under 2^14, so from the warp's first byte the products total under 2^30. */
    uint32_t lane = threadIdx.x % WARP_LANES;
    by_position = warp_total(by_position + lane * PIECE_BYTES * sum, Add());
    sum = warp_total(sum, Add());
    if (lane == 0) {
        uint64_t warp_start = blockIdx.x % GROUP_SEGMENTS * SEGMENT_BYTES + threadIdx.x * PIECE_BYTES;
        atomicAdd(&sums->bytes, sum);
        atomicAdd(&sums->by_position, warp_start * sum + by_position);
    }
}

/* Cuts runs into matches of MAX_MATCH from their starts, and leaves a rest under MIN_MATCH as literals. Only
 * a run that enters the piece can be long enough to be cut there. Contains a barrier, and needs another
 * before the next call. */
static __device__ __forceinline__ Tokens add_runs(Tokens tokens, uint64_t runs)
{
    __shared__ uint64_t run_bytes[SEGMENT_PIECES];
    __shared__ uint32_t broken[SEGMENT_PIECES / WARP_LANES]; /* the pieces that a run does not fill */
    int p = threadIdx.x, warp = threadIdx.x / WARP_LANES;
    uint32_t earlier = __ballot_sync(ALL_LANES, runs != UINT64_MAX);
    if (p % WARP_LANES == 0)
        broken[warp] = earlier;
    run_bytes[p] = runs;
    __syncthreads();
    for (earlier &= (1u << threadIdx.x % WARP_LANES) - 1; !earlier && warp;)
        earlier = broken[--warp];
    int last_broken = warp * WARP_LANES + 31 - __clz(earlier);
    uint32_t entered =
        (p - 1 - last_broken) * PIECE_BYTES + (earlier ? high_ones(run_bytes[last_broken]) : 0);
    int into_match = entered % MAX_MATCH, to_cut = into_match ? MAX_MATCH - into_match : 0;

    uint64_t next = p + 1 < SEGMENT_PIECES ? run_bytes[p + 1] : 0, entering = runs & ~(runs + 1);
    uint64_t cuts = (runs & ~(runs << 1 | 1)) | (to_cut < PIECE_BYTES ? entering & (uint64_t)1 << to_cut : 0);
    /* The bytes from which a run has at least so many left. */
    uint64_t two = runs & (runs >> 1 | next << 63), three = two & (runs >> 2 | next << 62);
    uint64_t rests = cuts & ~three; /* their second bytes follow, perhaps from the piece before */
    rests |= (rests << 1 | (into_match == 1 && !(two & 1))) & runs;
    return {(tokens.literals & ~runs) | rests, tokens.matches | (cuts & three)};
}

/* Without count_squares. No sum over the pieces passes 2^14. Contains barriers. */
static __device__ __forceinline__ Texture sum_textures(Texture own, int *literals_before)
{
    Scanned<uint32_t> sums = segment_scan(own.literals | own.sharp_words << 16);
    *literals_before = (uint16_t)sums.before;
    return {(uint16_t)sums.total, (int)(sums.total >> 16), (int)segment_total(own.echoes)};
}

/* Returns 0 if the segment has none, and otherwise the piece's bytes in its runs too. Contains barriers. */
static __device__ __forceinline__ int find_period(const PngJob &job, Texture texture, uint64_t literals,
                                                  int literals_before, uint64_t *runs)
{
    __shared__ int voters[PERIOD_VOTERS];
    __shared__ uint64_t periodic[SEGMENT_PIECES + 2];
    if (texture.literals < PIECE_BYTES)
        return 0;
    int p = threadIdx.x, ballot = 0;
    for (int v = 0; v < PERIOD_VOTERS; v++)
        if (piece_has_voter(v, literals, literals_before, texture))
            voters[v] = voter_place(p, literals, png_segment_bytes(job.rows, blockIdx.x));
    __syncthreads();
#pragma unroll 1
    for (int i = p; i < PERIODS; i += SEGMENT_PIECES)
        ballot = max(ballot, period_ballot(segment_of(job), voters, MIN_PERIOD + i));
    if (!__syncthreads_or(ballot))
        return 0;
    int period = period_of_ballot(block_total(ballot, Greatest()));
    periodic[p + 1] = piece_periodic_bytes(job.rows, segment_of(job), blockIdx.x, p, period);
    if (p == 0)
        periodic[0] = periodic[SEGMENT_PIECES + 1] = 0;
    __syncthreads();
    *runs = piece_run_bytes(periodic[p], periodic[p + 1], periodic[p + 2]);
    uint64_t explained = piece_long_run_bytes(periodic[p], periodic[p + 1], periodic[p + 2]) & literals;
    return texture_is_periodic(texture, segment_total(count_ones(explained))) ? period : 0;
}

/* Fills an entry for each piece, between two that are 0. Ends with a barrier. */
static __device__ __forceinline__ void find_equal_bytes(const PngJob &job, const Piece &piece,
                                                        uint64_t *equal)
{
    int p = threadIdx.x;
    uint32_t before =
        p ? __ldg((const uint32_t *)segment_of(job) + p * PIECE_WORDS - 1) : ~piece.words[0] << 24;
    equal[p + 1] = piece_equal_bytes(piece.words, before) & piece.present;
    if (p == 0)
        equal[0] = equal[SEGMENT_PIECES + 1] = 0;
    __syncthreads();
}

static __global__ __launch_bounds__(SEGMENT_PIECES, 4) void tokenise_kernel(PngJob job)
{
    __shared__ uint64_t equal[SEGMENT_PIECES + 2];
    __shared__ uint32_t counts[TABLE_SYMBOLS];
    __shared__ union {
        uint4 list[LIST_VECTORS];
        Search search;
        struct {
            CodeBuilder builder;
            GroupCode code;
        } building;
    } room;
    int group = blockIdx.x / GROUP_SEGMENTS;
    Piece piece(job);
    add_adler(piece, &job.groups[group].sums);
    find_equal_bytes(job, piece, equal);
    const uint64_t *near = equal + threadIdx.x;
    uint64_t runs = piece_run_bytes(near[0], near[1], near[2]), period_runs = 0;
    Tokens tokens = add_runs({piece.present, 0}, runs);
    int literals_before;
    Texture texture = sum_textures(piece_texture(piece.words, near[1], tokens.literals), &literals_before);
    int period = find_period(job, texture, tokens.literals, literals_before, &period_runs);
    bool has_edges = texture_has_edges(texture, piece.segment_bytes),
         is_drawn = texture_is_drawn(texture, piece.segment_bytes);
    if (period || is_drawn) {
        runs = period ? runs & ~period_runs : piece_long_run_bytes(near[0], near[1], near[2]);
        tokens = add_runs({piece.present, 0}, runs);
        texture.literals = segment_total(count_ones(tokens.literals));
    }

    uint64_t run_starts = tokens.matches;
    bool has_only_runs = !period;
    if (period) {
        tokens = add_runs(tokens, period_runs);
    } else {
        auto run_at = [](int, int length) { return match_of(length, 1); };
        write_symbols<RUN_SYMBOLS>(job, piece, tokens, run_at, room.list, counts);
        static_assert(SEGMENT_PIECES == 256, "a thread for each literal");
        uint32_t count = counts[threadIdx.x];
        texture.count_squares = segment_total(count * count);
        has_only_runs = !has_edges && !texture_has_echoes(texture, job.rows);
        if (!has_only_runs)
            find_repeats(job, literal_cost(count, texture), is_drawn, &room.search, &tokens);
    }
    if (!has_only_runs) {
        const Match *found = job.segments[blockIdx.x].matches + threadIdx.x * PIECE_PAIRS;
        auto match_at = [=](int at, int length) {
            bool is_run = run_starts >> at & 1;
            return is_run || period ? match_of(length, is_run ? 1 : period) : found[at / 2];
        };
        /* The piece is read again, which frees its registers for the search. */
        write_symbols<MATCH_SYMBOLS>(job, Piece(job), tokens, match_at, room.list, counts);
    }

    if (block_arrives_last(&job.groups[group].sums.arrivals, png_group_segments(job.rows, group)))
        build_code(job, group, room.building.builder, room.building.code);
}

PngJob cuda_png_lay_out(PngRows rows, Arena *arena)
{
    size_t segments = png_segment_count(rows), groups = png_group_count(rows);
    PngJob job = {rows};
    job.packed_mask = (uint8_t *)arena_take(arena, shape_bytes(png_packed_shape(rows)));
    job.stream = (uint8_t *)arena_take(arena, segments * SEGMENT_BYTES + LOOK_BYTES);
    job.cells = (Cell *)arena_take(arena, segments * (SEGMENT_BYTES >> cell_shift(rows)) * sizeof(Cell));
    job.segments = (PngSegment *)arena_take(arena, segments * sizeof(PngSegment));
    job.groups = (PngGroup *)arena_take(arena, groups * sizeof(PngGroup));
    job.chunks = (uint8_t *)arena_take(arena, png_chunks_bound(rows));
    return job;
}

void cuda_png_tokenise(const PngJob *job, Stream *stream)
{
    launch(tokenise_kernel, png_segment_count(job->rows), SEGMENT_PIECES, 0, stream, *job);
}
