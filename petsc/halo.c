#include "petsc/halo.h"

#include "src/device/memory.h"

#include <petscsf.h>

/* Only the entries that other ranks read leave the device, packed together. */
typedef struct {
    flm_halo table;
    MPI_Comm comm;
    int32_t owned, size;
    PetscSF whole_of_owned, whole_of_all; /* the roots are the whole array, on the first rank */
    PetscSF ghosts;                       /* the roots are the packed entries */
    int32_t packed_count, *packed;
    double *staging;      /* the packed entries, then the ghosts */
    flm_context *context; /* of the first update; so are the next two */
    int32_t *device_packed;
    flm_vector *device_staging;
} halo;

static PetscErrorCode broadcast(PetscSF forest, MPI_Datatype unit, const void *roots,
                                void *leaves) {
    PetscCall(PetscSFBcastBegin(forest, unit, roots, leaves, MPI_REPLACE));
    return PetscSFBcastEnd(forest, unit, roots, leaves, MPI_REPLACE);
}

static flm_status pack(halo *h, const flm_vector *vector) {
    if (!h->context) {
        h->context = flm_context_retain(vector->context);
        FLM_TRY(flm_vector_create(h->context, FLM_DOUBLE, h->packed_count, &h->device_staging));
        FLM_TRY(flm_device_mirror(h->context, h->packed, h->packed_count * sizeof *h->packed,
                                  &h->device_packed));
    }
    h->device_staging->precision = vector->precision; /* it has room for either */
    FLM_TRY(flm_vector_gather(vector, h->device_packed, h->device_staging));
    return flm_device_download(h->context, h->staging, h->device_staging->values,
                               h->packed_count * flm_real_size(vector->precision));
}

/* A rank whose device fails still takes part, so that the others do not wait for it. */
static flm_status update(flm_halo *self, flm_vector *vector) {
    halo *h = (halo *)self;
    const flm_status status = pack(h, vector);
    double *ghosts = h->staging + h->packed_count;
    MPI_Datatype unit = vector->precision == FLM_SINGLE ? MPI_FLOAT : MPI_DOUBLE;
    FLM_TRY(flm_petsc_status(broadcast(h->ghosts, unit, h->staging, ghosts)));
    if (status) return status;
    return flm_device_upload(h->context, flm_real_at(vector->precision, vector->values, h->owned),
                             ghosts, (h->size - h->owned) * flm_real_size(vector->precision));
}

static PetscErrorCode move_items(halo *h, bool gathering, const void *source, size_t bytes,
                                 void *target) {
    MPI_Datatype unit;
    PetscCallMPI(MPI_Type_contiguous((int)bytes, MPI_BYTE, &unit));
    PetscCallMPI(MPI_Type_commit(&unit));
    if (gathering) {
        PetscCall(PetscSFReduceBegin(h->whole_of_owned, unit, source, target, MPI_REPLACE));
        PetscCall(PetscSFReduceEnd(h->whole_of_owned, unit, source, target, MPI_REPLACE));
    } else {
        PetscCall(broadcast(h->whole_of_all, unit, source, target));
    }
    PetscCallMPI(MPI_Type_free(&unit));
    return PETSC_SUCCESS;
}

static flm_status gather(flm_halo *self, const void *local, size_t bytes, void *whole) {
    return flm_petsc_status(move_items((halo *)self, true, local, bytes, whole));
}

static flm_status scatter(flm_halo *self, const void *whole, size_t bytes, void *local) {
    return flm_petsc_status(move_items((halo *)self, false, whole, bytes, local));
}

PetscErrorCode flm_petsc_halo_share(flm_halo *self, PetscInt *values) {
    halo *h = (halo *)self;
    PetscInt *packed = (PetscInt *)h->staging;
    for (int32_t i = 0; i < h->packed_count; i++) packed[i] = values[h->packed[i]];
    return broadcast(h->ghosts, MPIU_INT, packed, values + h->owned);
}

static void destroy(flm_halo *self) {
    halo *h = (halo *)self;
    (void)PetscSFDestroy(&h->whole_of_owned);
    (void)PetscSFDestroy(&h->whole_of_all);
    (void)PetscSFDestroy(&h->ghosts);
    flm_vector_destroy(h->device_staging);
    flm_device_free(h->context, h->device_packed);
    flm_context_destroy(h->context);
    free(h->packed);
    free(h->staging);
    free(h);
}

/* Leaf i hangs on roots[i], unless that has a negative index. */
static PetscErrorCode plant(MPI_Comm comm, PetscInt root_count, int32_t leaf_count,
                            const PetscSFNode *roots, PetscSF *forest) {
    PetscInt count = 0, *local;
    PetscSFNode *remote;
    PetscCall(PetscMalloc1(leaf_count, &local));
    PetscCall(PetscMalloc1(leaf_count, &remote));
    for (int32_t i = 0; i < leaf_count; i++) {
        if (roots[i].index < 0) continue;
        local[count] = i;
        remote[count++] = roots[i];
    }
    PetscCall(PetscSFCreate(comm, forest));
    PetscCall(PetscSFSetGraph(*forest, root_count, count, local, PETSC_OWN_POINTER, remote,
                              PETSC_OWN_POINTER));
    return PetscSFSetUp(*forest);
}

/* Finds each entry's owner and its place there, by way of the whole array. */
static PetscErrorCode find_owners(halo *h, const flm_halo_layout *layout, int rank,
                                  PetscSFNode *places) {
    const PetscInt total = rank ? 0 : (PetscInt)layout->total;
    for (int32_t i = 0; i < h->size; i++) places[i] = (PetscSFNode){0, (PetscInt)layout->ids[i]};
    PetscCall(plant(h->comm, total, h->owned, places, &h->whole_of_owned));
    PetscCall(plant(h->comm, total, h->size, places, &h->whole_of_all));
    PetscSFNode *whole;
    PetscCall(PetscMalloc1(total, &whole));
    for (PetscInt i = 0; i < total; i++) whole[i] = (PetscSFNode){0, -1};
    for (int32_t i = 0; i < h->size; i++) places[i] = (PetscSFNode){rank, i < h->owned ? i : -1};
    PetscCall(move_items(h, true, places, sizeof *places, whole));
    PetscCall(move_items(h, false, whole, sizeof *places, places));
    return PetscFree(whole);
}

/* Numbers the entries that others read, and tells the readers those numbers. */
static PetscErrorCode connect_ghosts(halo *h, PetscSFNode *places) {
    const int32_t ghost_count = h->size - h->owned;
    PetscSF unpacked;
    const PetscInt *readers;
    PetscCall(plant(h->comm, h->owned, ghost_count, places, &unpacked));
    PetscCall(PetscSFComputeDegreeBegin(unpacked, &readers));
    PetscCall(PetscSFComputeDegreeEnd(unpacked, &readers));
    PetscInt *numbers;
    PetscCall(PetscMalloc1(h->size, &numbers));
    for (int32_t i = 0; i < h->size; i++)
        numbers[i] = i < h->owned && readers[i] ? h->packed_count++ : -1;
    FlmCall(FLM_NEW(h->packed, h->packed_count));
    FlmCall(FLM_NEW(h->staging, (int64_t)h->packed_count + ghost_count));
    for (int32_t i = 0; i < h->owned; i++)
        if (numbers[i] >= 0) h->packed[numbers[i]] = i;
    PetscCall(broadcast(unpacked, MPIU_INT, numbers, numbers + h->owned));
    for (int32_t i = 0; i < ghost_count; i++) places[i].index = numbers[h->owned + i];
    PetscCall(PetscFree(numbers));
    PetscCall(PetscSFDestroy(&unpacked));
    return plant(h->comm, h->packed_count, ghost_count, places, &h->ghosts);
}

flm_status flm_petsc_halo_create(const flm_ranks *ranks, const flm_halo_layout *layout,
                                 flm_halo **made) {
    if (layout->total > PETSC_MAX_INT)
        return flm_fail(FLM_ERROR_LIMIT, "this many nodes need a PETSc with 64-bit indices");
    halo *h;
    PetscSFNode *places = NULL;
    flm_status status = FLM_NEW(h, 1);
    if (!status) {
        *h = (halo){.table = {update, gather, scatter, destroy},
                    .comm = flm_petsc_comm(ranks),
                    .owned = layout->owned,
                    .size = layout->size};
        status = FLM_NEW(places, layout->size);
    }
    status = flm_ranks_agree(ranks, status);
    if (!status) status = flm_petsc_status(find_owners(h, layout, ranks->rank, places));
    if (!status) status = flm_petsc_status(connect_ghosts(h, places + layout->owned));
    free(places);
    if (status && h) destroy(&h->table);
    *made = status ? NULL : &h->table;
    return status;
}
