/* Stands in for your code in mpi.yaml: heat spreads along a ring that is split between the ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank, ranks;
    long cells = 0, steps = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    FILE *deck = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!deck || fscanf(deck, " cells = %ld steps = %ld", &cells, &steps) != 2 || cells < ranks) {
        fprintf(stderr, "usage: heat DECK, which holds `cells = N` and `steps = N`\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    fclose(deck);

    long own = cells / ranks;
    int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
    double *now = calloc(own + 2, sizeof *now), *next = calloc(own + 2, sizeof *next);
    if (!now || !next)
        MPI_Abort(MPI_COMM_WORLD, 1);
    for (long i = 1; i <= own; i++)
        now[i] = 1 + i % 7;

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++) {
        MPI_Sendrecv(now + 1, 1, MPI_DOUBLE, left, 0, now + own + 1, 1, MPI_DOUBLE, right, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(now + own, 1, MPI_DOUBLE, right, 1, now, 1, MPI_DOUBLE, left, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (long i = 1; i <= own; i++)
            next[i] = (now[i - 1] + 2 * now[i] + now[i + 1]) / 4;
        double *old = now;
        now = next;
        next = old;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%ld cells on %d ranks solved in %.6f s (first cell %g)\n", own * ranks, ranks,
               MPI_Wtime() - start, now[1]);
    return MPI_Finalize();
}
