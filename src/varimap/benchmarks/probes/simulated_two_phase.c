/* A made-up machine with the shape of the Blue Gene/Q of Isaila et al. (2014). It measures nothing.
 *
 *   simulated_two_phase operation=write nodes=128 size=16777216 buffer=16777216 writers=520 \
 *       partial_writers=260 rounds=0 senders=0 receivers=0 uniform=0 seed=1
 *
 * A collective write is played round by round, and departs from the hybrid model on purpose:
 *  - the file is split evenly, in whole blocks, so the last round is short and not thinly manned;
 *  - the I/O nodes' caches carry over from round to round, and drain during the shuffle;
 *  - ranks that straddle two file domains send twice, and a node's senders share its links;
 *  - other jobs take the disks in spells, and opening and closing take time.
 */
#include <math.h>

#include "probe.h"

enum operation { WRITE, ALLREDUCE, ALLTOALL, ALLTOALLV, ROUNDS };
static const char *const OPERATIONS[] = {"write", "allreduce", "alltoall", "alltoallv", "rounds", NULL};

/* From the paper's section 2. */
static const double CORES = 16, NODES_PER_IO_NODE = 32, BRIDGES_PER_IO_NODE = 2;
static const double LINK = 2e9, DISKS = 40 * 250e6, BLOCK = 8 << 20, CACHE = 4.0 * (1 << 30);
/* Ours. */
static const double HOP = 2.5e-6, WRITER = 170e6, DRAIN = 1.3e9, LOCK = 4e-4;

static uint64_t random_state;
static double nodes, io_nodes, cached, busy;
static int uniform;

static double chance(void)
{
    return ((double)(next_random(&random_state) >> 11) + 0.5) / 9007199254740992.0;
}

static double jitter(double spread)
{
    double radius = sqrt(-2 * log(chance()));
    return exp(spread * radius * cos(6.283185307179586 * chance()));
}

static double allreduce(double size)
{
    return HOP * log2(nodes * CORES) + size / LINK * (size > 8192 ? 2.4 : 6);
}

/* A 5-D torus's bisection grows as the nodes to the power 4/5. */
static double bisection(void)
{
    return 2 * LINK * pow(nodes, 0.8);
}

static double alltoall(double size)
{
    double ranks = nodes * CORES;
    return ranks * (HOP + ranks * fmax(size, 32) / 2 / bisection());
}

static double alltoallv(double senders, double receivers, double size)
{
    double fan_in = ceil(senders / receivers), sharing = ceil(senders / nodes);
    double ends = size * fmax(fan_in * (1 + 0.04 * log2(fan_in)), sharing / 4) / LINK;
    return nodes * CORES * 1.6 * HOP + fan_in * 8 * HOP + hypot(ends, senders * size / 2 / bisection());
}

static double drain_rate(void)
{
    return fmin(io_nodes * DRAIN, DISKS) * (1 - busy);
}

/* Time passes in which nothing is written. */
static double idle(double seconds)
{
    cached = fmax(cached - seconds * drain_rate(), 0);
    return seconds;
}

static double storage_round(double writers, double size, int first)
{
    if (chance() < (busy > 0 ? 0.35 : 0.05))
        busy = busy > 0 ? 0 : 0.2 + 0.4 * chance();
    /* Writers on bridges are nearest to the I/O nodes; those on one node take turns. */
    double bridges = io_nodes * BRIDGES_PER_IO_NODE, bytes = writers * size;
    double far = uniform ? 1 + 0.6 * fmin(1, 5 * bridges / writers) : 1;
    double crowding = 1 + 0.012 * writers / bridges;
    double sending = far * fmax(size * ceil(writers / nodes) / WRITER, crowding * bytes / (bridges * LINK));
    double waiting = (cached + bytes - io_nodes * CACHE) / drain_rate() * crowding;
    double locking = first ? 0.05 + LOCK * writers * log2(2 + writers / io_nodes) / 4 : 0;
    double seconds = (0.015 + locking + fmax(sending, waiting)) * jitter(0.06);
    cached = fmin(fmax(cached + bytes - seconds * drain_rate() / crowding, 0), io_nodes * CACHE);
    return seconds;
}

static double collective_write(double size, double buffer, double aggregators)
{
    double ranks = nodes * CORES, total = ranks * size;
    double domain = ceil(total / aggregators / BLOCK) * BLOCK, used = ceil(total / domain);
    double seconds = (0.08 + 1e-4 * aggregators) * jitter(0.1); /* the aggregators open the file */
    seconds += allreduce(16 * ranks) + allreduce(4) + alltoall(4) + 2 * alltoallv(ranks, used, 8);
    for (double done = 0; done < domain; done += buffer) {
        double share = fmin(buffer, domain - done), piece = fmin(size, share);
        double senders = fmin(ranks, used * (ceil(share / piece) + (fmod(domain, size) > 0)));
        seconds += idle(alltoall(4) + alltoallv(senders, fmin(used, senders), piece));
        seconds += storage_round(used, share, done == 0);
    }
    return seconds + 0.02 * cached / drain_rate(); /* closing waits for the blocks in flight */
}

/* The same settings in the same slot give the same result. */
static void seed_from(const char *text)
{
    for (; text && *text; text++)
        random_state = next_random(&random_state) ^ (unsigned char)*text;
    next_random(&random_state);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        seed_from(argv[i]);
    seed_from(getenv("VARIMAP_BLOCK"));
    seed_from(getenv("VARIMAP_REPLICATE"));
    enum operation operation = (enum operation)choice_argument(argv, "operation", OPERATIONS);
    double size = (double)number_argument(argv, "size", 1);
    double writers = (double)number_argument(argv, "writers", 1), seconds = 0;
    nodes = (double)number_argument(argv, "nodes", 1);
    uniform = (int)number_argument(argv, "uniform", 0);
    io_nodes = ceil(nodes / NODES_PER_IO_NODE);
    cached = io_nodes * CACHE * 0.4 * chance();

    printf("{\"probe\": \"simulated_two_phase\"");
    if (operation == WRITE) {
        seconds = collective_write(size, (double)number_argument(argv, "buffer", 1), writers);
    } else if (operation == ROUNDS) {
        long long full = number_argument(argv, "rounds", 0);
        double few = (double)number_argument(argv, "partial_writers", 1);
        printf(", \"round_times\": [");
        for (long long round = 0; round < (full ? full + 2 : 1); round++) {
            double took = storage_round(round > full ? few : writers, size, round == 0);
            printf("%s%.6e", round ? "," : "", took);
            seconds += took;
        }
        printf("]");
    } else if (operation == ALLTOALLV) {
        double senders = (double)number_argument(argv, "senders", 1);
        seconds = alltoallv(senders, (double)number_argument(argv, "receivers", 1), size) * jitter(0.001);
    } else {
        seconds = (operation == ALLREDUCE ? allreduce(size) : alltoall(size)) * jitter(0.001);
    }
    printf(", \"latency\": %.6e}\n", seconds);
    flush_output();
    return 0;
}
