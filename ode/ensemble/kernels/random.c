/* Normal numbers as a function of a counter and a key, by Philox4x32-10 (J. K. Salmon, M. A.
 * Moraes, R. O. Dror and D. E. Shaw, SC11, 2011) and the transform of Box and Muller. */

FLM_INLINE void flm_philox(uint32_t x[4], uint32_t key0, uint32_t key1) {
    FLM_UNROLL
    for (uint32_t turn = 0; turn < 10; turn++) {
        const uint64_t first = (uint64_t)x[0] * 0xD2511F53U, second = (uint64_t)x[2] * 0xCD9E8D57U;
        x[0] = (uint32_t)(second >> 32) ^ x[1] ^ (key0 + turn * 0x9E3779B9U);
        x[1] = (uint32_t)second;
        x[2] = (uint32_t)(first >> 32) ^ x[3] ^ (key1 + turn * 0xBB67AE85U);
        x[3] = (uint32_t)first;
    }
}

/* In (0, 1], from 31 bits: a CPU converts signed integers faster. */
FLM_INLINE real flm_uniform(uint32_t bits) { return ((real)(int32_t)(bits >> 1) + 0.5) * 0x1p-31; }

FLM_INLINE uint32_t flm_fold_bits(real x) {
    union {
        real value;
#if FLM_SINGLE
        uint32_t bits;
#else
        uint64_t bits;
#endif
    } view = {x};
    return (uint32_t)((uint64_t)view.bits >> 32) ^ (uint32_t)view.bits;
}

/* The start time is in the counter, so that a solve that goes on from another draws anew. */
FLM_INLINE void flm_draw_normals(uint64_t seed, int64_t trajectory, real start, int step, int count,
                                 real *normals) {
    FLM_UNROLL
    for (int first = 0; first < count; first += 4) {
        uint32_t x[4] = {(uint32_t)step, flm_fold_bits(start + 0), (uint32_t)trajectory,
                         (uint32_t)(trajectory >> 32) | (uint32_t)first << 22};
        flm_philox(x, (uint32_t)seed, (uint32_t)(seed >> 32));
        FLM_UNROLL
        for (int i = 0; i < 4 && first + i < count; i++) {
            const real radius = sqrt(-2 * log(flm_uniform(x[i & 2])));
            const real angle = 2 * M_PI * flm_uniform(x[i | 1]);
            normals[first + i] = radius * (i % 2 ? sin(angle) : cos(angle));
        }
    }
}
