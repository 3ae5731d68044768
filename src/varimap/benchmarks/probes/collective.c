/* Times a collective at doubling message sizes. Each call counts as long as its slowest rank took.
 *
 *   collective operation=alltoall min_size=4 max_size=1048576 iterations=100 warmup=10
 */
#define _GNU_SOURCE
#include <limits.h>

#include "mpi_probe.h"

enum operation { ALLREDUCE, ALLTOALL, ALLTOALLV };
static const char *const OPERATIONS[] = {"allreduce", "alltoall", "alltoallv", NULL};

struct call {
    enum operation operation;
    int size, *counts, *offsets;
    char *sent, *received;
};

static struct call prepare(enum operation operation, long long size, int ranks)
{
    long long total = operation == ALLREDUCE ? size : size * ranks;
    if (size > INT_MAX || (operation == ALLTOALLV && total > INT_MAX))
        fail("%lld bytes for each of %d ranks overflow MPI's counts", size, ranks);
    struct call call = {
        .operation = operation,
        .size = (int)size,
        .counts = allocate((size_t)ranks * sizeof(int)),
        .offsets = allocate((size_t)ranks * sizeof(int)),
        .sent = allocate((size_t)total),
        .received = allocate((size_t)total),
    };
    /* Zeros, since random floats hold denormals, which are slow to add. */
    memset(call.sent, 0, (size_t)total);
    memset(call.received, 0, (size_t)total);
    for (int rank = 0; operation == ALLTOALLV && rank < ranks; rank++) {
        call.counts[rank] = call.size;
        call.offsets[rank] = rank * call.size;
    }
    return call;
}

static void release(struct call *call)
{
    free(call->counts);
    free(call->offsets);
    free(call->sent);
    free(call->received);
}

static double time_call(const struct call *c)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    if (c->operation == ALLREDUCE)
        MPI_Allreduce(c->sent, c->received, c->size / (int)sizeof(float), MPI_FLOAT, MPI_SUM,
                      MPI_COMM_WORLD);
    else if (c->operation == ALLTOALL)
        MPI_Alltoall(c->sent, c->size, MPI_BYTE, c->received, c->size, MPI_BYTE, MPI_COMM_WORLD);
    else
        MPI_Alltoallv(c->sent, c->counts, c->offsets, MPI_BYTE, c->received, c->counts, c->offsets,
                      MPI_BYTE, MPI_COMM_WORLD);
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
    double *times = allocate((size_t)iterations * sizeof *times);
    double *slowest = allocate((size_t)iterations * sizeof *slowest);

    for (long long size = min_size; size <= max_size; size *= 2) {
        struct call call = prepare(operation, size, world.ranks);
        for (long long i = 0; i < warmup; i++)
            time_call(&call);
        for (int i = 0; i < iterations; i++)
            times[i] = time_call(&call);
        MPI_Reduce(times, slowest, iterations, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
        if (world.rank == 0)
            report(&world, size, slowest, iterations);
        release(&call);
    }
    MPI_Finalize();
    return 0;
}
