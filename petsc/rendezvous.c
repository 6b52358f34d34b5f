#include "petsc/rendezvous.h"

#include <string.h>

typedef struct {
    flm_petsc_item item;
    int32_t rank, arrival;
} visitor;

typedef struct {
    int *counts, *starts; /* for each rank */
    int total;
} traffic;

static int by_key_and_precedence(const void *first, const void *second) {
    const visitor *a = first, *b = second;
    const int keys = memcmp(&a->item.key, &b->item.key, sizeof a->item.key);
    if (keys) return keys;
    return a->item.claims != b->item.claims ? b->item.claims - a->item.claims : a->rank - b->rank;
}

static int host_of(const flm_ranks *ranks, const flm_petsc_item *item) {
    return (int)(((uint64_t)item->key.nodes[0] * 0x9E3779B97F4A7C15 >> 32) % ranks->count);
}

static void add_up(traffic *t, int ranks) {
    for (int rank = 0; rank < ranks; t->total += t->counts[rank++]) t->starts[rank] = t->total;
}

static PetscErrorCode exchange(MPI_Comm comm, size_t bytes, const void *sent, traffic out,
                               void *received, traffic in) {
    MPI_Datatype unit;
    PetscCallMPI(MPI_Type_contiguous((int)bytes, MPI_BYTE, &unit));
    PetscCallMPI(MPI_Type_commit(&unit));
    PetscCallMPI(MPI_Alltoallv(sent, out.counts, out.starts, unit, received, in.counts, in.starts,
                               unit, comm));
    PetscCallMPI(MPI_Type_free(&unit));
    return PETSC_SUCCESS;
}

static void choose_owners(int count, visitor *visitors, PetscSFNode *answers) {
    for (int i = 0; i < count; i++) visitors[i].arrival = i;
    if (count) qsort(visitors, count, sizeof *visitors, by_key_and_precedence);
    for (int i = 0, first = 0; i < count; i++) {
        if (memcmp(&visitors[i].item.key, &visitors[first].item.key, sizeof(flm_dof_key)) != 0)
            first = i;
        answers[visitors[i].arrival] =
            (PetscSFNode){visitors[first].rank, visitors[first].item.index};
    }
}

PetscErrorCode flm_petsc_rendezvous(const flm_ranks *ranks, int32_t count,
                                    const flm_petsc_item *items, PetscSFNode *owners) {
    MPI_Comm comm = flm_petsc_comm(ranks);
    const int n = ranks->count;
    traffic out = {0}, in = {0};
    int *filled;
    PetscCall(
        PetscCalloc5(n, &out.counts, n, &out.starts, n, &in.counts, n, &in.starts, n, &filled));
    for (int32_t i = 0; i < count; i++) out.counts[host_of(ranks, &items[i])]++;
    PetscCallMPI(MPI_Alltoall(out.counts, 1, MPI_INT, in.counts, 1, MPI_INT, comm));
    add_up(&out, n);
    add_up(&in, n);

    visitor *leaving, *arrived;
    PetscSFNode *answers, *answered;
    PetscCall(PetscMalloc4(out.total, &leaving, in.total, &arrived, in.total, &answers, out.total,
                           &answered));
    for (int32_t i = 0; i < count; i++) {
        const int host = host_of(ranks, &items[i]);
        leaving[out.starts[host] + filled[host]++] = (visitor){items[i], ranks->rank, 0};
    }
    PetscCall(exchange(comm, sizeof *leaving, leaving, out, arrived, in));
    choose_owners(in.total, arrived, answers);
    PetscCall(exchange(comm, sizeof *answers, answers, in, answered, out));
    for (int32_t i = 0; i < count; i++) owners[leaving[i].item.index] = answered[i];
    PetscCall(PetscFree4(leaving, arrived, answers, answered));
    return PetscFree5(out.counts, out.starts, in.counts, in.starts, filled);
}
