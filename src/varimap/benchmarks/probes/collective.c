/* Times a collective at doubling message sizes. Each call counts as long as its slowest rank took.
 *
 *   collective operation=alltoall min_size=4 max_size=1048576 iterations=100 warmup=10 \
 *              senders=0 receivers=0
 *
 * With `senders` above 0, an alltoallv carries one message from each sender to one of `receivers`.
 */
#define _GNU_SOURCE
#include <limits.h>

#include "mpi_probe.h"

enum operation { ALLREDUCE, ALLTOALL, ALLTOALLV };
static const char *const OPERATIONS[] = {"allreduce", "alltoall", "alltoallv", NULL};

struct call {
    enum operation operation;
    int size;
    struct side {
        int *counts, *offsets;
        char *buffer;
    } out, in;
};

static long long senders, receivers;

/* Both kinds are spread evenly over the ranks, from opposite ends, so that data has to move. */
static int sends_to(int from, int to, int ranks)
{
    if (!senders)
        return 1;
    long long sender = (from * senders + ranks - 1) / ranks;
    if (sender >= senders || sender * ranks / senders != from)
        return 0;
    return to == ranks - 1 - sender * receivers / senders * ranks / receivers;
}

static struct side prepare(const struct call *call, const struct world *world, int outward)
{
    int ranks = world->ranks, me = world->rank;
    struct side side = {
        .counts = allocate((size_t)ranks * sizeof(int)),
        .offsets = allocate((size_t)ranks * sizeof(int)),
    };
    long long total = 0;
    for (int peer = 0; peer < ranks; peer++) {
        if (call->operation == ALLTOALLV && total > INT_MAX)
            fail("%d bytes for each of %d ranks overflow MPI's counts", call->size, peer + 1);
        side.offsets[peer] = call->operation == ALLTOALLV ? (int)total : 0;
        side.counts[peer] = call->size * sends_to(outward ? me : peer, outward ? peer : me, ranks);
        total += side.counts[peer];
    }
    if (call->operation == ALLREDUCE)
        total = call->size;
    /* Zeros, since random floats hold denormals, which are slow to add. */
    side.buffer = memset(allocate((size_t)total), 0, (size_t)total);
    return side;
}

static void release(struct side *side)
{
    free(side->counts);
    free(side->offsets);
    free(side->buffer);
}

static double time_call(const struct call *c)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    if (c->operation == ALLREDUCE)
        MPI_Allreduce(c->out.buffer, c->in.buffer, c->size / (int)sizeof(float), MPI_FLOAT, MPI_SUM,
                      MPI_COMM_WORLD);
    else if (c->operation == ALLTOALL)
        MPI_Alltoall(c->out.buffer, c->size, MPI_BYTE, c->in.buffer, c->size, MPI_BYTE, MPI_COMM_WORLD);
    else
        MPI_Alltoallv(c->out.buffer, c->out.counts, c->out.offsets, MPI_BYTE, c->in.buffer,
                      c->in.counts, c->in.offsets, MPI_BYTE, MPI_COMM_WORLD);
    return now() - start;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void report(const struct world *world, long long size, double *times, int count)
{
    double sum = 0;
    qsort(times, (size_t)count, sizeof *times, ascending);
    for (int i = 0; i < count; i++)
        sum += times[i];
    start_record("collective", world);
    printf(", \"message_size\": %lld, \"latency\": %.6e, \"median_latency\": %.6e, "
           "\"min_latency\": %.6e, \"max_latency\": %.6e}\n",
           size, sum / count, (times[(count - 1) / 2] + times[count / 2]) / 2, times[0],
           times[count - 1]);
    flush_output();
}

int main(int argc, char **argv)
{
    struct world world = start_mpi(&argc, &argv);
    enum operation operation = (enum operation)choice_argument(argv, "operation", OPERATIONS);
    long long min_size = number_argument(argv, "min_size", 1);
    long long max_size = number_argument(argv, "max_size", min_size);
    long long warmup = number_argument(argv, "warmup", 0);
    int iterations = (int)number_argument(argv, "iterations", 1);
    senders = number_argument(argv, "senders", 0);
    receivers = number_argument(argv, "receivers", senders > 0);
    if (senders > world.ranks || receivers > senders)
        fail("%d ranks cannot hold %lld senders to %lld receivers", world.ranks, senders, receivers);
    if (max_size > INT_MAX)
        fail("%lld bytes overflow MPI's counts", max_size);
    double *times = allocate((size_t)iterations * sizeof *times);
    double *slowest = allocate((size_t)iterations * sizeof *slowest);

    for (long long size = min_size; size <= max_size; size *= 2) {
        struct call call = {.operation = operation, .size = (int)size};
        call.out = prepare(&call, &world, 1);
        call.in = prepare(&call, &world, 0);
        for (long long i = 0; i < warmup; i++)
            time_call(&call);
        for (int i = 0; i < iterations; i++)
            times[i] = time_call(&call);
        MPI_Reduce(times, slowest, iterations, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
        if (world.rank == 0)
            report(&world, size, slowest, iterations);
        release(&call.out);
        release(&call.in);
    }
    MPI_Finalize();
    return 0;
}
