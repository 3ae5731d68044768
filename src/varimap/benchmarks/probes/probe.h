/* What every probe shares: failing, a clock, `name=value` arguments and JSON text. */
#ifndef VARIMAP_PROBE_H
#define VARIMAP_PROBE_H

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* An MPI probe defines this first, so that one failing rank ends them all. */
#ifndef PROBE_ABORT
#define PROBE_ABORT() _exit(1)
#endif

static inline void fail(const char *format, ...)
{
    char message[4608];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "error: %s\n", message);
    PROBE_ABORT();
    _exit(1);
}

/* Seconds on a clock that never steps. Only differences on one node mean anything. */
static inline double now(void)
{
    struct timespec time;
    if (clock_gettime(CLOCK_MONOTONIC, &time))
        fail("cannot read the clock: %s", strerror(errno));
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Page-aligned, as direct I/O needs. */
static inline void *allocate(size_t size)
{
    void *memory = NULL;
    long page = sysconf(_SC_PAGESIZE);
    if (posix_memalign(&memory, page > 4096 ? (size_t)page : 4096, size ? size : 1))
        memory = NULL;
    if (!memory)
        fail("cannot allocate %zu bytes", size);
    return memory;
}

/* SplitMix64 (Steele, Lea and Flood, 2014). */
static inline uint64_t next_random(uint64_t *state)
{
    uint64_t z = (*state += 0x9e3779b97f4a7c15ULL);
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31);
}

/* A buffer that no file system can compress, with every page already touched. */
static inline char *random_bytes(size_t size, uint64_t seed)
{
    char *bytes = allocate(size);
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = next_random(&seed);
        memcpy(bytes + at, &word, size - at < 8 ? size - at : 8);
    }
    return bytes;
}

/* The value in `argument` if it reads `name=value`, else NULL. */
static inline const char *value_of(const char *argument, const char *name)
{
    size_t length = strlen(name);
    return !strncmp(argument, name, length) && argument[length] == '=' ? argument + length + 1 : NULL;
}

static inline const char *text_argument(char **argv, const char *name)
{
    for (char **argument = argv + 1; *argument; argument++)
        if (value_of(*argument, name))
            return value_of(*argument, name);
    fail("the argument %s=VALUE is missing", name);
    return NULL;
}

static inline long long number_argument(char **argv, const char *name, long long least)
{
    const char *text = text_argument(argv, name);
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno || end == text || *end || number < least)
        fail("%s must be a whole number, %lld or more, not '%s'", name, least, text);
    return number;
}

/* The position of the argument's value in `choices`, which ends with NULL. */
static inline int choice_argument(char **argv, const char *name, const char *const *choices)
{
    const char *text = text_argument(argv, name);
    for (int i = 0; choices[i]; i++)
        if (!strcmp(text, choices[i]))
            return i;
    fail("unknown %s '%s'", name, text);
    return -1;
}

static inline void print_json_text(const char *text)
{
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '"' || *c == '\\' || *c < 0x20)
            printf("\\u%04x", *c);
        else
            putchar(*c);
    }
    putchar('"');
}

/* A result that could not be printed must not pass for a good run. */
static inline void flush_output(void)
{
    if (fflush(stdout) || ferror(stdout))
        fail("cannot print the result: %s", strerror(errno));
}

#endif
