/* Watches one core for noise, with an optional command beside it on the same core.
 *
 *   detour nanoseconds=5000000000 threshold=1000 cpu=-1 beside= ftrace=0
 *
 * It reads the clock in a tight loop, and a step of over `threshold` ns is a detour. With ftrace=1
 * it prints the kernel's record of when the loop lost the core, and to which task.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "probe.h"
#ifdef __linux__
#include "tracefs.h"
#endif

/* Keeps the output well within what a journal record may hold. */
enum { MOST_DETOURS = 500000 };

static struct detour {
    int64_t start, duration;
} detours[MOST_DETOURS];

static int64_t nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* By default the last CPU allowed, as the first is often given the system's chores. */
static int pin(int cpu)
{
#ifdef __linux__
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set))
        fail("cannot list this job's CPUs: %s", strerror(errno));
    for (int each = CPU_SETSIZE - 1; cpu < 0; each--)
        if (CPU_ISSET(each, &set))
            cpu = each;
    if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &set))
        fail("CPU %d is not one of the %d that this job may use", cpu, CPU_COUNT(&set));
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set))
        fail("cannot keep to CPU %d: %s", cpu, strerror(errno));
    return cpu;
#else
    if (cpu >= 0)
        fail("only Linux can keep a process on one CPU");
    return -1;
#endif
}

/* A keeper leads the command's process group, and ends it when our pipe closes, however we die. */
static pid_t start_beside(const char *command)
{
    int lifeline[2];
    char byte;
    pid_t keeper, shell;
    if (pipe(lifeline) || (keeper = fork()) < 0)
        fail("cannot start the command beside: %s", strerror(errno));
    if (!keeper) {
        close(lifeline[1]);
        if (!setpgid(0, 0) && read(lifeline[0], &byte, 1) <= 0)
            kill(0, SIGKILL);
        _exit(0);
    }
    setpgid(keeper, keeper);
    if ((shell = fork()) < 0)
        fail("cannot start the command beside: %s", strerror(errno));
    if (!shell) {
        setpgid(0, keeper);
        close(lifeline[1]);
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        execlp("bash", "bash", "--norc", "-c", command, (char *)NULL);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    usleep(100000); /* its start-up is not its noise */
    return shell;
}

static int has_ended(pid_t shell)
{
    int status;
    if (!shell || waitpid(shell, &status, WNOHANG) != shell)
        return 0;
    if (status)
        fail("the command beside failed with status %d",
             WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return 1;
}

static int64_t quickest_step(void)
{
    int64_t quickest = INT64_MAX, last = nanoseconds();
    for (int i = 0; i < 20000 || quickest == INT64_MAX; i++) {
        int64_t time = nanoseconds();
        if (time > last && time - last < quickest)
            quickest = time - last;
        last = time;
    }
    return quickest;
}

int main(int argc, char **argv)
{
    (void)argc;
    int64_t length = number_argument(argv, "nanoseconds", 1);
    int64_t threshold = number_argument(argv, "threshold", 1);
    int traces = (int)number_argument(argv, "ftrace", 0), count = 0;
    const char *beside = text_argument(argv, "beside");
    int cpu = pin((int)number_argument(argv, "cpu", -1));
    int64_t step = quickest_step();
    if (traces)
        threshold = INT64_MAX;
    else if (threshold < 3 * step)
        fail("reading the clock takes %lld ns here, so `threshold` must be at least %lld ns",
             (long long)step, (long long)(3 * step));
    pid_t shell = *beside ? start_beside(beside) : 0;
    memset(detours, 1, sizeof detours); /* a page fault later would count as noise */
#ifdef __linux__
    if (traces)
        start_tracing(cpu);
#else
    if (traces)
        fail("ftrace is Linux's; `benchmark: detour` works here");
#endif

    int64_t begin = nanoseconds(), last = begin;
    while (last - begin < length && count < MOST_DETOURS) {
        int64_t time = nanoseconds();
        if (time - last > threshold)
            detours[count++] = (struct detour){last - begin, time - last - step};
        last = time;
    }

#ifdef __linux__
    if (traces)
        print_trace();
#endif
    int ended = has_ended(shell);
    printf("{\"probe\": \"detour\", \"cpu\": %d, \"begin\": %lld, \"span\": %lld, \"full\": %d, "
           "\"beside_ended\": %d, \"detours\": [",
           cpu, (long long)begin, (long long)(last - begin), count == MOST_DETOURS, ended);
    for (int i = 0; i < count; i++)
        printf("%s%lld,%lld", i ? "," : "", (long long)detours[i].start,
               (long long)detours[i].duration);
    printf("]}\n");
    flush_output();
    return 0;
}
