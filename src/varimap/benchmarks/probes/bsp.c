/* Computes and waits at a barrier, over and over. Also compares the nodes' wall clocks.
 *
 *   bsp iterations=1000 work=1000000 distribution=deterministic shape=3 seed=0 \
 *       noise_duration=0 noise_period=0
 *
 * Times are in nanoseconds. A seed of 0 gives new draws in each run.
 */
#define _GNU_SOURCE
#include <math.h>

#include "mpi_probe.h"

enum distribution { DETERMINISTIC, EXPONENTIAL, PARETO };
static const char *const DISTRIBUTIONS[] = {"deterministic", "exponential", "pareto", NULL};
enum { MOST_PRINTED = 2000000, ROUND_TRIPS = 50 };

static double noise_duration, noise_period, noise_origin, longest_step;

static double uniform(uint64_t *state)
{
    return (double)((next_random(state) >> 11) + 1) / 9007199254740992.0;
}

/* Only time on the core counts as work, so noise stretches it and nothing needs calibrating. */
static void compute(double work)
{
    for (double last = now(), time; work > 0; last = time) {
        time = now();
        int injected = noise_period > 0 && fmod(time - noise_origin, noise_period) < noise_duration;
        if (time - last < longest_step && !injected)
            work -= time - last;
    }
}

static double step_limit(void)
{
    double quickest = 1;
    for (int i = 0; i < 10000 || quickest == 1; i++) {
        double before = now(), step = now() - before;
        if (step > 0 && step < quickest)
            quickest = step;
    }
    return fmax(1e-6, 9 * quickest);
}

static long long wall_clock(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (long long)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Rank 0 asks each node the time. The quickest answer is right to within half of its round trip. */
static void compare_wall_clocks(const struct world *world, double *offsets, double *errors)
{
    long long theirs;
    offsets[0] = errors[0] = 0;
    for (int trip = 0; trip < ROUND_TRIPS && world->rank && world->leaders != MPI_COMM_NULL; trip++) {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, world->leaders, MPI_STATUS_IGNORE);
        theirs = wall_clock();
        MPI_Send(&theirs, 1, MPI_LONG_LONG, 0, 0, world->leaders);
    }
    for (int node = 1; node < world->nodes && !world->rank; node++) {
        for (int trip = 0; trip < ROUND_TRIPS; trip++) {
            long long asked = wall_clock();
            MPI_Sendrecv(NULL, 0, MPI_BYTE, node, 0, &theirs, 1, MPI_LONG_LONG, node, 0,
                         world->leaders, MPI_STATUS_IGNORE);
            double half = 0.5e-9 * (double)(wall_clock() - asked);
            if (!trip || half < errors[node]) {
                errors[node] = half;
                offsets[node] = 1e-9 * (double)(theirs - asked) - half;
            }
        }
    }
}

static void print_times(const char *name, const double *times, long long count)
{
    printf(", \"%s\": [", name);
    for (long long i = 0; i < count; i++)
        printf("%s%.0f", i ? "," : "", 1e9 * times[i]);
    putchar(']');
}

int main(int argc, char **argv)
{
    struct world world = start_mpi(&argc, &argv);
    int iterations = (int)number_argument(argv, "iterations", 1);
    double work = 1e-9 * (double)number_argument(argv, "work", 1);
    int distribution = choice_argument(argv, "distribution", DISTRIBUTIONS);
    double shape = atof(text_argument(argv, "shape"));
    uint64_t state = (uint64_t)number_argument(argv, "seed", 0);
    noise_duration = 1e-9 * (double)number_argument(argv, "noise_duration", 0);
    noise_period = 1e-9 * (double)number_argument(argv, "noise_period", 0);
    state = state ? state : (uint64_t)wall_clock();
    state = next_random(&state) + (uint64_t)world.rank;
    state = next_random(&state);

    size_t row = (size_t)iterations * sizeof(double);
    double *drawn = allocate(row), *ideal = allocate(row);
    double *own = memset(allocate(row), 0, row), *whole = memset(allocate(row), 0, row);
    for (int i = 0; i < iterations; i++) {
        double u = uniform(&state);
        drawn[i] = work * (distribution == EXPONENTIAL ? -log(u)
                           : distribution == PARETO    ? pow(u, -1 / shape)
                                                       : 1);
    }
    longest_step = step_limit();
    for (int i = 0; i < 3; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    noise_origin = start - noise_period * uniform(&state);
    for (int i = 0; i < iterations; i++) {
        compute(drawn[i]);
        own[i] = now() - start;
        MPI_Barrier(MPI_COMM_WORLD);
        whole[i] = now() - start;
        start += whole[i];
    }

    double *offsets = allocate((size_t)world.nodes * sizeof(double));
    double *errors = allocate((size_t)world.nodes * sizeof(double));
    compare_wall_clocks(&world, offsets, errors);
    MPI_Reduce(drawn, ideal, iterations, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    /* Every rank's times would not fit in the output of a large job. */
    int kept = MOST_PRINTED / iterations < world.ranks ? MOST_PRINTED / iterations : world.ranks;
    double *all = allocate(world.rank ? 0 : row * (size_t)kept);
    MPI_Comm first;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank < kept ? 0 : MPI_UNDEFINED, world.rank, &first);
    if (first != MPI_COMM_NULL)
        MPI_Gather(own, iterations, MPI_DOUBLE, all, iterations, MPI_DOUBLE, 0, first);
    if (world.rank == 0) {
        start_record("bsp", &world);
        print_times("intervals", whole, iterations);
        print_times("ideal", ideal, iterations);
        print_times("work", all, (long long)kept * iterations);
        print_times("offsets", offsets, world.nodes);
        print_times("errors", errors, world.nodes);
        printf("}\n");
        flush_output();
    }
    MPI_Finalize();
    return 0;
}
