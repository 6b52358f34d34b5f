#include "mesh/numbering.h"

#include "src/core/memory.h"

/* The slot that holds the key, or the empty one that it would take. */
static int32_t *find_slot(const flm_numbering *numbering, uint64_t key) {
    const uint64_t mask = ((uint64_t)1 << numbering->slot_bits) - 1;
    uint64_t slot = (key ^ key >> 29) * 0x9E3779B97F4A7C15 >> (64 - numbering->slot_bits);
    while (numbering->slots[slot] && numbering->keys[numbering->slots[slot] - 1] != key)
        slot = (slot + 1) & mask;
    return &numbering->slots[slot];
}

int32_t flm_numbering_find(const flm_numbering *numbering, uint64_t key) {
    if (key - numbering->first < (uint64_t)numbering->run) return key - numbering->first;
    const int32_t place = numbering->slots ? *find_slot(numbering, key) : 0;
    return place ? numbering->run + (place - 1) : -1;
}

static flm_status make_room(flm_numbering *numbering) {
    const int32_t stored = numbering->count - numbering->run;
    FLM_TRY(FLM_RESERVE(numbering->keys, numbering->key_capacity, stored + 1));
    if (numbering->slots && stored < (int64_t)1 << (numbering->slot_bits - 1)) return FLM_OK;
    int32_t *slots;
    FLM_TRY(FLM_NEW(slots, (int64_t)4 << numbering->slot_bits));
    free(numbering->slots);
    numbering->slots = slots;
    numbering->slot_bits += 2;
    for (int32_t i = 0; i < stored; i++) *find_slot(numbering, numbering->keys[i]) = i + 1;
    return FLM_OK;
}

flm_status flm_numbering_add(flm_numbering *numbering, uint64_t key, int32_t *number) {
    if ((*number = flm_numbering_find(numbering, key)) >= 0) return FLM_OK;
    if (numbering->count == INT32_MAX) return flm_fail(FLM_ERROR_LIMIT, "more than 2^31 - 1 tags");
    if (!numbering->count) numbering->first = key;
    if (numbering->run == numbering->count && key == numbering->first + numbering->run) {
        numbering->run++;
    } else {
        FLM_TRY(make_room(numbering));
        const int32_t place = numbering->count - numbering->run;
        numbering->keys[place] = key;
        *find_slot(numbering, key) = place + 1;
    }
    *number = numbering->count++;
    return FLM_OK;
}

uint64_t flm_numbering_key(const flm_numbering *numbering, int32_t number) {
    return number < numbering->run ? numbering->first + number
                                   : numbering->keys[number - numbering->run];
}

void flm_numbering_free(flm_numbering *numbering) {
    free(numbering->keys);
    free(numbering->slots);
    *numbering = (flm_numbering){0};
}
