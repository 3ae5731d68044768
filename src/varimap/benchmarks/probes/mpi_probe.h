/* What the MPI probes share. */
#ifndef VARIMAP_MPI_PROBE_H
#define VARIMAP_MPI_PROBE_H

#include <mpi.h>

/* The pause lets the launcher pass on the message before it ends every rank. */
#define PROBE_ABORT() (usleep(100000), MPI_Abort(MPI_COMM_WORLD, 1))
#include "probe.h"

struct world {
    int rank, ranks, nodes;
    MPI_Comm node;    /* the ranks that share this one's memory, and so its clock */
    MPI_Comm leaders; /* each node's first rank; MPI_COMM_NULL on the others */
};

/* Errors in communication end the job by themselves; those in MPI-IO only return a code. */
static inline void check_mpi(int code, const char *what, const char *path)
{
    char message[MPI_MAX_ERROR_STRING];
    int length, kind;
    if (code == MPI_SUCCESS)
        return;
    MPI_Error_class(code, &kind);
    MPI_Error_string(kind, message, &length);
    fail("cannot %s %s: %s", what, path, message);
}

static inline struct world start_mpi(int *argc, char ***argv)
{
    struct world world;
    int place, leads;
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world.rank, MPI_INFO_NULL, &world.node);
    MPI_Comm_rank(world.node, &place);
    leads = place == 0;
    MPI_Comm_split(MPI_COMM_WORLD, leads ? 0 : MPI_UNDEFINED, world.rank, &world.leaders);
    MPI_Allreduce(&leads, &world.nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return world;
}

/* Opens a JSON record. The caller adds its own members and closes it. */
static inline void start_record(const char *probe, const struct world *world)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    library[strcspn(library, ",\n")] = '\0';
    for (char *tab; (tab = strchr(library, '\t'));)
        *tab = ' ';
    printf("{\"probe\": \"%s\", \"ranks\": %d, \"hosts\": %d, \"mpi_library\": ", probe, world->ranks,
           world->nodes);
    print_json_text(library);
}

#endif
