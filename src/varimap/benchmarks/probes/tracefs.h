/* Records this process's context switches in a private ftrace instance, which no other tracer sees. */
#ifndef VARIMAP_TRACEFS_H
#define VARIMAP_TRACEFS_H

#include <fcntl.h>
#include <mntent.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "probe.h"

#define INSTEAD "; `benchmark: detour` needs no rights"

static char instance[4096];

static void leave_instance(int signal_number)
{
    rmdir(instance);
    _exit(128 + signal_number);
}

static int open_in_instance(const char *name, int flags)
{
    char path[4200];
    snprintf(path, sizeof path, "%s/%s", instance, name);
    return open(path, flags);
}

static void set(const char *name, const char *value)
{
    int file = open_in_instance(name, O_WRONLY);
    if (file < 0 || write(file, value, strlen(value)) < 0) {
        int cause = errno;
        close(file);
        rmdir(instance);
        fail("cannot set ftrace's %s: %s" INSTEAD, name, strerror(cause));
    }
    close(file);
}

static void make_instance(void)
{
    FILE *mounts = setmntent("/proc/mounts", "r");
    const char *run = getenv("VARIMAP_RUN");
    for (struct mntent *each; mounts && !*instance && (each = getmntent(mounts));)
        if (!strcmp(each->mnt_type, "tracefs"))
            snprintf(instance, sizeof instance, "%s/instances/varimap-%s", each->mnt_dir,
                     run ? run : "probe");
    if (!*instance)
        fail("ftrace needs tracefs, which root mounts with "
             "`mount -t tracefs nodev /sys/kernel/tracing`" INSTEAD);
    if (mkdir(instance, 0700))
        fail("ftrace needs root, or the right to write in tracefs's instances/ (%s)" INSTEAD,
             strerror(errno));
    signal(SIGTERM, leave_instance);
    signal(SIGINT, leave_instance);
    signal(SIGHUP, leave_instance);
    signal(SIGPIPE, leave_instance);
}

static void start_tracing(int cpu)
{
    char text[64];
    make_instance();
    /* The events are found by name, as a container's process ids are not the kernel's. */
    prctl(PR_SET_NAME, "varimap-loop");
    set("tracing_on", "0");
    set("trace_clock", "mono");
    snprintf(text, sizeof text, "per_cpu/cpu%d/buffer_size_kb", cpu);
    set(text, "16384");
    set("events/sched/sched_switch/filter",
        "prev_comm == \"varimap-loop\" || next_comm == \"varimap-loop\"");
    set("events/sched/sched_switch/enable", "1");
    set("tracing_on", "1");
}

static void print_trace(void)
{
    char buffer[65536];
    set("tracing_on", "0");
    int file = open_in_instance("trace", O_RDONLY);
    ssize_t length = -1;
    while (file >= 0 && (length = read(file, buffer, sizeof buffer)) > 0)
        fwrite(buffer, 1, (size_t)length, stdout);
    close(file);
    rmdir(instance);
    if (length < 0)
        fail("cannot read the trace");
}

#endif
