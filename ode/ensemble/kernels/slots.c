/* Arithmetic on all the trajectories that one thread holds: a SIMD team's on a CPU, and a single
 * one on a GPU. Trajectories share nothing, so there is no barrier.
 *
 * A small system has every loop over its states unrolled, and lives in registers. A large one
 * (FLM_ROLLED) keeps those loops, outside the loop over slots. */

#define FLM_AT_LEAST_ONE(count) ((count) > 0 ? (count) : 1)

typedef real flm_reals[FLM_SLOTS];
typedef int flm_integers[FLM_SLOTS];
typedef flm_reals flm_states[FLM_STATES];

#define FLM_EACH_SLOT_IN_TURN(l) for (int l = 0; l < FLM_SLOTS; l++)
#define FLM_EACH(i, count)                                                                         \
    FLM_UNROLL                                                                                     \
    for (int i = 0; i < (count); i++)

#if FLM_GPU
#define FLM_EACH_SLOT(l) FLM_EACH (l, 1)
#define FLM_OUTLINE static __device__ __noinline__
#else
#define FLM_EACH_SLOT(l) FLM_PRAGMA(omp simd) FLM_EACH_SLOT_IN_TURN (l)
#define FLM_OUTLINE static __attribute__((noinline, noclone, flatten))
#endif

#if FLM_ROLLED
#define FLM_EACH_STATE(i)                                                                          \
    FLM_NO_UNROLL                                                                                  \
    for (int i = 0; i < FLM_STATES; i++)
#define FLM_EACH_ENTRY(i, l)                                                                       \
    FLM_EACH_STATE (i)                                                                             \
        FLM_EACH_SLOT (l)
#else
#define FLM_EACH_STATE(i) FLM_EACH (i, FLM_STATES)
#define FLM_EACH_ENTRY(i, l)                                                                       \
    FLM_EACH_SLOT (l)                                                                              \
        FLM_EACH_STATE (i)
#endif

/* Both values are computed before the choice, which keeps branches out of a loop over slots. */
FLM_INLINE real flm_choose(bool condition, real yes, real no) { return condition ? yes : no; }
FLM_INLINE int flm_choose_integer(bool condition, int yes, int no) { return condition ? yes : no; }

/* `y` if either is NaN. */
FLM_INLINE real flm_larger(real x, real y) { return x > y ? x : y; }
FLM_INLINE real flm_smaller(real x, real y) { return x < y ? x : y; }

FLM_INLINE real flm_sign(real x) { return flm_choose(x > 0, 1, flm_choose(x < 0, -1, 0)); }

FLM_INLINE void flm_copy(flm_states target, const flm_states source) {
    FLM_EACH_ENTRY (i, l) target[i][l] = source[i][l];
}

FLM_INLINE void flm_copy_where(const flm_integers wanted, flm_states target,
                               const flm_states source) {
    FLM_EACH_ENTRY (i, l) target[i][l] = flm_choose(wanted[l], source[i][l], target[i][l]);
}

/* Adds 0 to `sum`, or NaN where a state is not finite. */
FLM_INLINE void flm_taint(flm_reals sum, const flm_states u) {
    FLM_EACH_ENTRY (i, l) sum[l] += 0 * u[i][l];
}

/* One slot to and from the private arrays that a user's function sees. */
FLM_INLINE void flm_gather(real *target, const flm_reals *source, int count, int l) {
    FLM_EACH (i, count) target[i] = source[i][l];
}

FLM_INLINE void flm_scatter(flm_reals *target, const real *source, int count, int l) {
    FLM_EACH (i, count) target[i][l] = source[i];
}

FLM_INLINE real *flm_real_in(flm_table table, int64_t k, int64_t trajectory) {
    return (real *)table.values + k * table.stride + trajectory;
}
