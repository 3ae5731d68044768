/* work THREADS: reads data.bin, computes, and flushes a few small writes.
 * MORE_WORK, SLEEP and FAULTS, if set, add to that. With MPI only the last rank sleeps or faults. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static char buffer[1 << 16];

static void *compute(void *unused) {
    volatile double sum = 0;
    for (long step = getenv("MORE_WORK") ? 40000000 : 20000000; step; step--) sum += 1;
    return unused;
}

static void use_files(void) {
    int input = open("data.bin", O_RDONLY), output = open("out.bin", O_WRONLY | O_CREAT, 0644);
    posix_fadvise(input, 0, 0, POSIX_FADV_RANDOM);
    while (read(input, buffer, sizeof buffer) > 0) {}
    for (int turn = 0; turn < 12; turn++)
        if (write(output, buffer, 4096) < 0 || fdatasync(output)) exit(1);
}

static void misbehave(void) {
    if (getenv("SLEEP")) usleep(70000);
    for (int turn = 0; getenv("FAULTS") && turn < 30; turn++) {
        char *fresh = mmap(NULL, 1 << 22, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int byte = 0; byte < 1 << 22; byte += 4096) fresh[byte] = 1;
        munmap(fresh, 1 << 22);
    }
}

int main(int count, char **words) {
    int rank = 0, ranks = 1, threads = count > 1 ? atoi(words[1]) : 1;
#ifdef WITH_MPI
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    if (rank == 0) use_files();
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    pthread_t others[64];
    for (int each = 1; each < threads; each++) pthread_create(&others[each], NULL, compute, NULL);
    compute(NULL);
    for (int each = 1; each < threads; each++) pthread_join(others[each], NULL);
    if (rank == ranks - 1) misbehave();
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    puts("done");
}
