/* Which ranks write burst's shared POSIX file, and in which rounds.
 *
 *   writers=4 writer_ranks=0,64 rounds=8 partial_writers=2
 *
 * No writers means all ranks, and no partial_writers half of the writers.
 */
#ifndef VARIMAP_BURST_ROUNDS_H
#define VARIMAP_BURST_ROUNDS_H

#include "mpi_probe.h"

struct rounds {
    int count; /* the first, the full ones and the partial one */
    long long writers, partial_writers;
    long long place; /* this rank's among the writers, or -1 */
    double *mine, *slowest;
};

/* Whether `place` is among `few` that are spread evenly over `many`, starting with the first. */
static inline int is_among(long long place, long long few, long long many)
{
    return place * few % many < few;
}

/* The listed ranks come first. The other writers are spread evenly over the ranks that are left. */
static inline long long writer_place(const char *list, long long writers, const struct world *world)
{
    long long listed = 0, listed_before = 0;
    for (char *end; *list && listed < writers; list = end + (*end == ','), listed++) {
        long long rank = strtoll(list, &end, 10);
        if (end == list || rank < 0 || rank >= world->ranks)
            fail("writer_ranks must lie between 0 and %d", world->ranks - 1);
        if (rank == world->rank)
            return listed;
        listed_before += rank < world->rank;
    }
    long long place = world->rank - listed_before, few = writers - listed, many = world->ranks - listed;
    return is_among(place, few, many) ? listed + place * few / many : -1;
}

static inline struct rounds plan_rounds(char **argv, const struct world *world)
{
    long long full = number_argument(argv, "rounds", 0);
    struct rounds rounds = {
        .count = full ? (int)full + 2 : 1,
        .writers = number_argument(argv, "writers", 0),
        .partial_writers = number_argument(argv, "partial_writers", 0),
    };
    if (!rounds.writers)
        rounds.writers = world->ranks;
    if (!rounds.partial_writers)
        rounds.partial_writers = (rounds.writers + 1) / 2;
    if (rounds.writers > world->ranks || rounds.partial_writers > rounds.writers)
        fail("%d ranks cannot hold %lld writers with %lld in the partial round", world->ranks,
             rounds.writers, rounds.partial_writers);
    rounds.place = writer_place(text_argument(argv, "writer_ranks"), rounds.writers, world);
    rounds.mine = allocate((size_t)rounds.count * sizeof(double));
    rounds.slowest = allocate((size_t)rounds.count * sizeof(double));
    return rounds;
}

static inline int writes_in(const struct rounds *rounds, int round)
{
    int partial = round > 0 && round == rounds->count - 1;
    return rounds->place >= 0 &&
           (!partial || is_among(rounds->place, rounds->partial_writers, rounds->writers));
}

static inline long long shares_written(const struct rounds *rounds)
{
    if (rounds->count == 1)
        return rounds->writers;
    return (rounds->count - 1) * rounds->writers + rounds->partial_writers;
}

static inline void print_rounds(const struct rounds *rounds)
{
    printf(", \"writers\": %lld, \"partial_writers\": %lld, \"round_times\": [", rounds->writers,
           rounds->partial_writers);
    for (int round = 0; round < rounds->count; round++)
        printf("%s%.6e", round ? "," : "", rounds->slowest[round]);
    printf("]");
}

#endif
