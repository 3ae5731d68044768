/* File throughput in IOzone's 13 access modes: each thread makes one pass over a file of its own.
 *
 *   fileio mode=write threads=2 file_size=1048576 record_size=4096 direct=0 fsync=0 folder=.
 */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

#include "probe.h"

enum action { WRITES, READS, ALTERNATES };
enum order { FORWARD, BACKWARD, STRIDED, SHUFFLED };
enum calls { SEEKING, POSITIONED, STDIO };
enum before { EMPTY, WRITTEN, READ_ONCE };
enum { STRIDE = 17 }; /* records; IOzone's default */

struct mode {
    const char *name;
    enum action action;
    enum order order;
    enum calls calls;
    enum before before;
};

static const struct mode MODES[] = {
    {"write", WRITES, FORWARD, SEEKING, EMPTY},
    {"rewrite", WRITES, FORWARD, SEEKING, WRITTEN},
    {"read", READS, FORWARD, SEEKING, WRITTEN},
    {"reread", READS, FORWARD, SEEKING, READ_ONCE},
    {"reverse_read", READS, BACKWARD, SEEKING, WRITTEN},
    {"stride_read", READS, STRIDED, SEEKING, WRITTEN},
    {"random_read", READS, SHUFFLED, SEEKING, WRITTEN},
    {"random_write", WRITES, SHUFFLED, SEEKING, WRITTEN},
    {"mixed", ALTERNATES, SHUFFLED, SEEKING, WRITTEN},
    {"pwrite", WRITES, FORWARD, POSITIONED, EMPTY},
    {"pread", READS, FORWARD, POSITIONED, WRITTEN},
    {"fwrite", WRITES, FORWARD, STDIO, EMPTY},
    {"fread", READS, FORWARD, STDIO, WRITTEN},
};
static const struct mode *const FILL = &MODES[0], *const FIRST_READ = &MODES[2];

static const struct mode *mode;
static const char *folder;
static long long threads, file_size, record_size, records, direct, with_fsync;

struct worker {
    pthread_t thread;
    uint64_t random;
    int file;
    FILE *stream;
    char *buffer;
    long long *order, moved;
    double start, end;
};

static void check(int failed, const char *what)
{
    if (failed)
        fail("cannot %s in %s: %s%s", what, folder, strerror(errno),
             direct && errno == EINVAL
                 ? " (direct I/O needs a file system that has it, and sizes that are multiples of its block)"
                 : "");
}

static void check_thread(int error)
{
    if (error)
        fail("cannot run %lld threads: %s", threads, strerror(error));
}

/* macOS has no pthread_barrier_t. */
static void wait_for_all(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t all_here = PTHREAD_COND_INITIALIZER;
    static long long arrived;
    check_thread(pthread_mutex_lock(&lock));
    if (++arrived == threads)
        check_thread(pthread_cond_broadcast(&all_here));
    while (arrived < threads)
        check_thread(pthread_cond_wait(&all_here, &lock));
    check_thread(pthread_mutex_unlock(&lock));
}

/* The file loses its name at once, so that not even `kill -9` leaves it behind. */
static int open_nameless(void)
{
    size_t size = strlen(folder) + 32;
    char *path = allocate(size);
    snprintf(path, size, "%s/.varimap-fileio-XXXXXX", folder);
    int file = mkstemp(path);
    check(file < 0, "create a file");
    check(unlink(path), "unlink a file");
    free(path);
    if (direct) {
#if defined(O_DIRECT)
        int flags = fcntl(file, F_GETFL);
        check(flags < 0 || fcntl(file, F_SETFL, flags | O_DIRECT), "use direct I/O");
#elif defined(F_NOCACHE)
        check(fcntl(file, F_NOCACHE, 1) < 0, "use direct I/O");
#else
        fail("this system has no direct I/O");
#endif
    }
    return file;
}

/* Every order visits each record once. NULL stands for front to back. */
static long long *record_order(enum order kind, uint64_t *random)
{
    if (kind == FORWARD)
        return NULL;
    long long *order = allocate((size_t)records * sizeof *order), count = 0;
    long long step = kind == STRIDED ? STRIDE : 1;
    for (long long first = 0; first < step; first++)
        for (long long record = first; record < records; record += step)
            order[count++] = kind == BACKWARD ? records - 1 - record : record;
    for (long long i = records - 1; kind == SHUFFLED && i > 0; i--) {
        long long j = (long long)(next_random(random) % (uint64_t)(i + 1)), kept = order[i];
        order[i] = order[j];
        order[j] = kept;
    }
    return order;
}

static void transfer(struct worker *w, enum calls calls, int writing, off_t offset, size_t size)
{
    /* No two records are alike, or a file system could store just one. */
    if (writing && size >= sizeof w->random) {
        uint64_t stamp = next_random(&w->random);
        memcpy(w->buffer, &stamp, sizeof stamp);
    }
    for (size_t done = 0; done < size;) {
        char *at = w->buffer + done;
        size_t left = size - done;
        ssize_t moved;
        if (calls == STDIO) {
            moved = (ssize_t)(writing ? fwrite(at, 1, left, w->stream) : fread(at, 1, left, w->stream));
            check(ferror(w->stream), writing ? "write" : "read");
        } else if (calls == POSITIONED) {
            off_t from = offset + (off_t)done;
            moved = writing ? pwrite(w->file, at, left, from) : pread(w->file, at, left, from);
        } else {
            moved = writing ? write(w->file, at, left) : read(w->file, at, left);
        }
        if (moved < 0 && errno == EINTR)
            continue;
        check(moved < 0, writing ? "write" : "read");
        if (moved == 0)
            fail("a %s in %s moved no data", writing ? "write" : "read", folder);
        done += (size_t)moved;
    }
}

/* One pass over the file from its start. Returns the bytes moved. */
static long long pass(struct worker *w, const struct mode *how, const long long *order)
{
    long long moved = 0;
    for (long long i = 0; i < records; i++) {
        off_t offset = (order ? order[i] : i) * record_size;
        long long size = file_size - offset < record_size ? file_size - offset : record_size;
        if (order)
            check(lseek(w->file, offset, SEEK_SET) < 0, "seek");
        int writing = how->action == ALTERNATES ? i % 2 == 0 : how->action == WRITES;
        transfer(w, how->calls, writing, offset, (size_t)size);
        moved += size;
    }
    return moved;
}

static void prepare(struct worker *w)
{
    w->file = open_nameless();
    w->buffer = random_bytes((size_t)record_size, next_random(&w->random));
    w->order = record_order(mode->order, &w->random);
    if (mode->before != EMPTY) {
        pass(w, FILL, NULL);
        /* Otherwise the kernel would write these pages back during the timed pass. */
        check(fsync(w->file), "fsync");
        check(lseek(w->file, 0, SEEK_SET) < 0, "seek");
    }
    if (mode->before == READ_ONCE) {
        pass(w, FIRST_READ, NULL);
        check(lseek(w->file, 0, SEEK_SET) < 0, "seek");
    }
    if (mode->calls == STDIO) {
        w->stream = fdopen(w->file, mode->action == WRITES ? "w" : "r");
        check(!w->stream, "open a stream");
        char *buffer = random_bytes((size_t)record_size, 0);
        check(setvbuf(w->stream, buffer, _IOFBF, (size_t)record_size), "buffer a stream");
    }
}

static void *work(void *argument)
{
    struct worker *w = argument;
    prepare(w);
    wait_for_all();
    w->start = now();
    w->moved = pass(w, mode, w->order);
    if (mode->action != READS) {
        check(w->stream && fflush(w->stream), "write");
        check(with_fsync && fsync(w->file), "fsync");
    }
    w->end = now();
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    const char *name = text_argument(argv, "mode");
    for (size_t i = 0; i < sizeof MODES / sizeof *MODES; i++)
        if (!strcmp(name, MODES[i].name))
            mode = &MODES[i];
    if (!mode)
        fail("unknown mode '%s'", name);
    threads = number_argument(argv, "threads", 1);
    file_size = number_argument(argv, "file_size", 1);
    record_size = number_argument(argv, "record_size", 1);
    direct = number_argument(argv, "direct", 0);
    with_fsync = number_argument(argv, "fsync", 0);
    folder = text_argument(argv, "folder");
    records = (file_size - 1) / record_size + 1;
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit then gives an error that can be told */

    struct worker *workers = calloc((size_t)threads, sizeof *workers);
    check_thread(workers ? 0 : ENOMEM);
    for (long long i = 0; i < threads; i++) {
        workers[i].random = (uint64_t)i;
        check_thread(pthread_create(&workers[i].thread, NULL, work, &workers[i]));
    }
    for (long long i = 0; i < threads; i++)
        check_thread(pthread_join(workers[i].thread, NULL));

    /* Closing frees the file's blocks, which would disturb a thread that is still being timed. */
    double start = workers[0].start, end = workers[0].end;
    long long moved = 0;
    for (struct worker *w = workers; w < workers + threads; w++) {
        check(w->stream ? fclose(w->stream) : close(w->file), "close a file");
        start = w->start < start ? w->start : start;
        end = w->end > end ? w->end : end;
        moved += w->moved;
    }
    if (end <= start)
        fail("the run was too short for the clock; raise file_size");
    printf("{\"probe\": \"fileio\", \"throughput\": %.10g, \"bytes\": %lld, \"io_seconds\": %.9g}\n",
           (double)moved / (end - start), moved, end - start);
    flush_output();
    return 0;
}
