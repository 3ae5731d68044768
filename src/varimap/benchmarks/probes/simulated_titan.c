/* Synthetic bursts on a machine shaped like Titan and Atlas2. No figure here was measured.
 *
 * The client's time adds to that of the shared stages (Xie et al., section 4.1). Those overlap, so
 * the slowest sets the pace; each target has its own load, and its own luck in each burst. */
#include "probe.h"

#include <math.h>

enum { SERVERS = 144, TARGETS = 1008 };
static const double MIB = 1048576;
/* MiB/s, from the coefficients of the local model in the paper's Table 7. Other rates are ours. */
static const double CLIENT = 1 / 0.0004, NETWORK = 1 / 1.65e-5;

static uint64_t state;

static double uniform(void) { return ((double)(next_random(&state) >> 11) + 0.5) / 0x1p53; }

static double lognormal(double sigma)
{
    double radius = sqrt(-2 * log(uniform()));
    return exp(sigma * radius * cos(6.283185307179586 * uniform()));
}

/* Another job's traffic now and then slows a device, and a long transfer outlasts it. */
static double disturbed(double seconds)
{
    double slowed = seconds * lognormal(0.04);
    if (uniform() < 0.12) {
        double episode = 3 * lognormal(1);
        slowed += 0.8 * uniform() * seconds * episode / (seconds + episode);
    }
    return slowed;
}

/* Lays each file's stripes round its targets, and counts the files that each target serves. */
static void place(double files, double size, int width, int stride, double *load, double *streams)
{
    double stripes = ceil(size / MIB), rounds = floor(stripes / width);
    for (long long file = 0; file < files; file++) {
        for (int i = 0; i < width && i < stripes; i++) {
            int target = (int)((file * stride + i) % TARGETS);
            load[target] += (rounds + (i < stripes - rounds * width)) * size / stripes / MIB;
            streams[target]++;
        }
    }
}

static double storage_seconds(const double *load, const double *streams)
{
    double on_server[SERVERS] = {0}, server_streams[SERVERS] = {0}, slowest = 0;
    for (int target = 0; target < TARGETS; target++) {
        if (!streams[target])
            continue;
        /* A few streams fill a target's queue, and many make it seek. */
        double n = streams[target], rate = 620 * n / (n + 0.7) / (1 + 0.035 * log2(n));
        slowest = fmax(slowest, disturbed(load[target] / rate));
        on_server[target % SERVERS] += load[target];
        server_streams[target % SERVERS] += n;
    }
    for (int server = 0; server < SERVERS; server++) {
        double n = server_streams[server];
        if (n)
            slowest = fmax(slowest, disturbed(on_server[server] / 2100 * (1 + 0.4 * n / (n + 60))));
    }
    return slowest;
}

int main(int argc, char **argv)
{
    (void)argc;
    double nodes = (double)number_argument(argv, "nodes", 1);
    double ranks = (double)number_argument(argv, "ranks_per_node", 1);
    double size = (double)number_argument(argv, "size", 1), files = nodes * ranks;
    int width = (int)number_argument(argv, "stripe_count", 1);
    int stride = (int)(number_argument(argv, "target_stride", 0) % TARGETS);
    long long bursts = number_argument(argv, "bursts", 1);
    static double load[TARGETS], streams[TARGETS];
    place(files, size, width, stride, load, streams);

    /* A run's slot decides its luck, so a study gives the same numbers every time. */
    const char *slot[] = {getenv("VARIMAP_BLOCK"), getenv("VARIMAP_REPLICATE")};
    for (char **argument = argv + 1; *argument; argument++)
        for (const char *c = *argument; *c; c++)
            state = next_random(&state) + (uint64_t)*c;
    for (int i = 0; i < 2; i++)
        state = next_random(&state) + (uint64_t)(slot[i] ? atoll(slot[i]) : 0);

    double pipes = ranks * fmin(width, ceil(size / MIB));
    double node = ranks * size / MIB / (CLIENT * pipes / (pipes + 2.5) / (1 + 0.004 * ranks));
    double network = files * size / MIB / NETWORK;
    for (long long burst = 0; burst < bursts; burst++) {
        double open = (0.05 + files / 9000 * (1 + 0.1 * log2(width))) * lognormal(0.35);
        if (uniform() < 0.0005)
            open += 30 * exp(3 * uniform());
        double cubes = pow(disturbed(network), 3), client = 0;
        cubes += pow(storage_seconds(load, streams), 3);
        for (int i = 0; i < nodes; i++)
            client = fmax(client, disturbed(node));
        double write = (client + cbrt(cubes) + 0.02) * lognormal(0.09), close = 0.02 * lognormal(0.4);
        printf("{\"probe\": \"simulated_titan\", \"open_time\": %.6g, \"write_time\": %.6g, "
               "\"close_time\": %.6g}\n", open, write, close);
    }
    flush_output();
    return 0;
}
