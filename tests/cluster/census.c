/* Prints what took effect: the ranks, the distinct nodes that they are on, and their threads. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    int rank, ranks, nodes = 0;
    char mine[64] = "", all[16][64];
    const char *node = getenv("SLURMD_NODENAME"), *threads = getenv("OMP_NUM_THREADS");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    strncpy(mine, node ? node : "", sizeof mine - 1);
    MPI_Gather(mine, sizeof mine, MPI_CHAR, all, sizeof mine, MPI_CHAR, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < ranks; i++) {
        int first = 0;
        while (strcmp(all[first], all[i])) first++;
        nodes += first == i;
    }
    if (rank == 0) printf("ranks=%d nodes=%d threads=%s\n", ranks, nodes, threads ? threads : "0");
    return MPI_Finalize();
}
