/* Synchronised writes: every rank opens, writes and closes, and prints how long each step took.
 *
 *   burst layout=collective size=16777216 transfer_size=1048576 fsync=1 bursts=3 pause_us=0 \
 *         hint=cb_nodes=2 file=/scratch/name
 *
 * layout=shared takes the further arguments of burst_rounds.h.
 */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <fcntl.h>
#include <float.h>
#include <signal.h>

#include "burst_rounds.h"

enum layout { PER_PROCESS, COLLECTIVE, SHARED };
static const char *const LAYOUTS[] = {"per_process", "collective", "shared", NULL};
enum { EXCHANGES = 8 };

/* One rank's clock readings round the three steps, and how far its clock is ahead of rank 0's. */
struct stamps {
    double begun, opened, written, closed, ahead, doubt;
};
enum { STAMPS = sizeof(struct stamps) / sizeof(double) };

static struct world world;
static long long size, transfer_size, with_fsync;
static struct rounds rounds;
static char *buffer;
static uint64_t random_state;

static void check(int failed, const char *what, const char *path)
{
    if (failed)
        fail("cannot %s %s: %s", what, path, strerror(errno));
}

/* Cristian's method (1989): rank 0's clock was read during the quickest of a few round trips,
 * so the offset is right to within half of that trip. */
static void compare_clocks(struct stamps *stamps)
{
    double found[2] = {0, 0}, quickest = DBL_MAX, theirs;
    for (int node = 1; world.rank == 0 && node < world.nodes; node++) {
        for (int i = 0; i < EXCHANGES; i++) {
            MPI_Recv(NULL, 0, MPI_BYTE, node, 0, world.leaders, MPI_STATUS_IGNORE);
            theirs = now();
            MPI_Send(&theirs, 1, MPI_DOUBLE, node, 0, world.leaders);
        }
    }
    for (int i = 0; world.rank != 0 && world.leaders != MPI_COMM_NULL && i < EXCHANGES; i++) {
        double sent = now();
        MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, 0, &theirs, 1, MPI_DOUBLE, 0, 0, world.leaders,
                     MPI_STATUS_IGNORE);
        double trip = now() - sent;
        if (trip < quickest) {
            quickest = trip;
            found[0] = sent + trip / 2 - theirs;
            found[1] = trip / 2;
        }
    }
    MPI_Bcast(found, 2, MPI_DOUBLE, 0, world.node);
    stamps->ahead = found[0];
    stamps->doubt = found[1];
}

/* The length of the write that starts at `done`. Its first bytes are new, against deduplication. */
static int next_piece(long long done)
{
    long long length = size - done < transfer_size ? size - done : transfer_size;
    uint64_t stamp = next_random(&random_state);
    memcpy(buffer, &stamp, length < 8 ? (size_t)length : 8);
    return (int)length;
}

/* Writes `size` bytes from the file's present position. */
static void write_share(int file, const char *path)
{
    for (long long done = 0; done < size; done += transfer_size) {
        int length = next_piece(done);
        for (ssize_t at = 0; at < length;) {
            ssize_t moved = write(file, buffer + at, (size_t)(length - at));
            if (moved < 0 && errno == EINTR)
                continue;
            check(moved <= 0, "write", path);
            at += moved;
        }
    }
    check(with_fsync && fsync(file), "fsync", path);
}

static void write_own_file(const char *path, struct stamps *stamps)
{
    stamps->begun = now();
    /* No O_EXCL: the file may have been made beforehand, to set its striping. */
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    check(file < 0, "open", path);
    stamps->opened = now();
    write_share(file, path);
    stamps->written = now();
    check(close(file), "close", path);
    stamps->closed = now();
}

/* As ROMIO's aggregators do: each writer works through a region of its own, a share a round. */
static void write_in_rounds(const char *path, struct stamps *stamps)
{
    int file = -1;
    stamps->begun = now();
    if (rounds.place >= 0) {
        check((file = open(path, O_WRONLY | O_CREAT, 0600)) < 0, "open", path);
        check(lseek(file, rounds.place * rounds.count * size, SEEK_SET) < 0, "seek in", path);
    }
    stamps->opened = now();
    for (int round = 0; round < rounds.count; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = now();
        if (writes_in(&rounds, round))
            write_share(file, path);
        rounds.mine[round] = now() - start;
    }
    stamps->written = now();
    check(file >= 0 && close(file), "close", path);
    stamps->closed = now();
}

/* Gives the hints that took effect. */
static MPI_Info write_shared_file(const char *path, MPI_Info hints, struct stamps *stamps)
{
    MPI_File file;
    MPI_Info taken;
    stamps->begun = now();
    check_mpi(MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_WRONLY | MPI_MODE_CREATE, hints, &file),
              "open", path);
    check_mpi(MPI_File_get_info(file, &taken), "get the hints of", path);
    stamps->opened = now();
    for (long long done = 0; done < size; done += transfer_size) {
        int length = next_piece(done), moved;
        MPI_Offset offset = done * world.ranks + (MPI_Offset)world.rank * length;
        MPI_Status status;
        check_mpi(MPI_File_write_at_all(file, offset, buffer, length, MPI_BYTE, &status), "write", path);
        MPI_Get_count(&status, MPI_BYTE, &moved);
        if (moved != length)
            fail("only %d of %d bytes were written to %s", moved, length, path);
    }
    if (with_fsync)
        check_mpi(MPI_File_sync(file), "sync", path);
    stamps->written = now();
    check_mpi(MPI_File_close(&file), "close", path);
    stamps->closed = now();
    return taken;
}

/* A rank's status says nothing of what the aggregators then wrote for it. */
static void check_length(const char *path)
{
    MPI_File file;
    MPI_Offset length;
    check_mpi(MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file), "open", path);
    check_mpi(MPI_File_get_size(file, &length), "get the size of", path);
    check_mpi(MPI_File_close(&file), "close", path);
    if (length != size * world.ranks)
        fail("%s holds %lld bytes, not %lld", path, (long long)length, size * world.ranks);
}

static MPI_Info hints_from(char **argv)
{
    MPI_Info hints;
    MPI_Info_create(&hints);
    for (char **argument = argv + 1; *argument; argument++) {
        const char *hint = value_of(*argument, "hint"), *equals = hint ? strchr(hint, '=') : NULL;
        if (hint && !equals)
            fail("a hint reads NAME=VALUE, not '%s'", hint);
        if (hint) {
            char name[MPI_MAX_INFO_KEY + 1];
            snprintf(name, sizeof name, "%.*s", (int)(equals - hint), hint);
            MPI_Info_set(hints, name, equals + 1);
        }
    }
    return hints;
}

static void print_hints(MPI_Info hints)
{
    int count = 0, found;
    if (hints != MPI_INFO_NULL)
        MPI_Info_get_nkeys(hints, &count);
    printf(", \"hints\": {");
    for (int i = 0; i < count; i++) {
        char name[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1] = "";
        MPI_Info_get_nthkey(hints, i, name);
#if MPI_VERSION >= 4
        MPI_Info_get_string(hints, name, &(int){sizeof value}, value, &found);
#else
        MPI_Info_get(hints, name, MPI_MAX_INFO_VAL, value, &found);
#endif
        printf("%s", i ? ", " : "");
        print_json_text(name);
        printf(": ");
        print_json_text(value);
    }
    printf("}");
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

/* `enclosing` is a span on rank 0's clock that held the whole burst. */
static void report(long long iteration, const struct stamps *all, double enclosing, MPI_Info hints)
{
    double first = DBL_MAX, last = -DBL_MAX, longest = 0, doubt = 0;
    for (const struct stamps *s = all; s < all + world.ranks; s++) {
        first = smaller(first, s->begun - s->ahead);
        last = larger(last, s->closed - s->ahead);
        longest = larger(longest, s->closed - s->begun);
        doubt = larger(doubt, s->doubt);
    }
    /* Whatever the offsets' errors, the truth lies between two spans that each need one clock. */
    double span = larger(longest, smaller(last - first, enclosing));
    long long shares = rounds.count ? shares_written(&rounds) : world.ranks;
    start_record("burst", &world);
    printf(", \"iteration\": %lld, \"bytes\": %lld, \"burst_time\": %.6e, \"clock_error\": %.3e",
           iteration, size * shares, span, 2 * doubt);
    if (rounds.count)
        print_rounds(&rounds);
    print_hints(hints);
    const char *const steps[] = {"open", "write", "close"};
    for (int step = 0; step < 3; step++) {
        printf(", \"%s\": [", steps[step]);
        for (const struct stamps *s = all; s < all + world.ranks; s++) {
            const double at[] = {s->begun, s->opened, s->written, s->closed};
            printf("%s%.6e", s == all ? "" : ",", at[step + 1] - at[step]);
        }
        printf("]");
    }
    printf("}\n");
    flush_output();
}

static void pause_for(long long microseconds)
{
    struct timespec left = {microseconds / 1000000, microseconds % 1000000 * 1000};
    while (nanosleep(&left, &left) && errno == EINTR)
        continue;
}

int main(int argc, char **argv)
{
    world = start_mpi(&argc, &argv);
    enum layout layout = (enum layout)choice_argument(argv, "layout", LAYOUTS);
    long long bursts = number_argument(argv, "bursts", 1);
    long long pause = number_argument(argv, "pause_us", 0);
    size = number_argument(argv, "size", 1);
    transfer_size = number_argument(argv, "transfer_size", 1);
    with_fsync = number_argument(argv, "fsync", 0);
    MPI_Info hints = hints_from(argv);
    if (layout == SHARED)
        rounds = plan_rounds(argv, &world);
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit then gives an error that can be told */

    const char *name = text_argument(argv, "file");
    char *path = allocate(strlen(name) + 16);
    if (layout == PER_PROCESS)
        sprintf(path, "%s.%08d", name, world.rank);
    else
        strcpy(path, name);
    random_state = (uint64_t)world.rank;
    buffer = random_bytes((size_t)transfer_size, next_random(&random_state));
    struct stamps mine, *all = allocate(world.rank ? 0 : (size_t)world.ranks * sizeof mine);

    for (long long iteration = 0; iteration < bursts; iteration++) {
        MPI_Info taken = MPI_INFO_NULL;
        if (iteration)
            pause_for(pause);
        compare_clocks(&mine);
        double before = now();
        MPI_Barrier(MPI_COMM_WORLD);
        if (layout == PER_PROCESS)
            write_own_file(path, &mine);
        else if (layout == SHARED)
            write_in_rounds(path, &mine);
        else
            taken = write_shared_file(path, hints, &mine);
        MPI_Gather(&mine, STAMPS, MPI_DOUBLE, all, STAMPS, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        double enclosing = now() - before;
        if (layout == SHARED)
            MPI_Reduce(rounds.mine, rounds.slowest, rounds.count, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);

        MPI_Barrier(MPI_COMM_WORLD); /* no rank removes a file while another still writes */
        if (layout == PER_PROCESS || (layout == SHARED && world.rank == 0)) {
            check(unlink(path), "remove", path);
        } else if (world.rank == 0) {
            check_length(path);
            check_mpi(MPI_File_delete(path, MPI_INFO_NULL), "remove", path);
        }
        if (world.rank == 0)
            report(iteration, all, enclosing, taken);
        if (taken != MPI_INFO_NULL)
            MPI_Info_free(&taken);
    }
    MPI_Info_free(&hints);
    MPI_Finalize();
    return 0;
}
