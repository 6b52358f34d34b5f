#include "src/linalg/kernels/slices.h"

/* Each lane's row of a matrix whose rows sum to zero, times x, from the entries off the diagonal.
 * Summing differences leaves a uniform x exactly at rest, in any precision. */
FLM_INLINE void flm_coupling_product(const flm_slices a, int64_t slice, const real *restrict x,
                                     real sums[FLM_SLOTS]) {
    const real *restrict own = x + slice * FLM_LANES;
    FLM_EACH_LANE (lane) sums[FLM_SLOT(lane)] = 0;
    const int64_t end = a.starts[slice + 1];
    for (int64_t k = a.starts[slice]; k < end; k += FLM_LANES) {
        const real *restrict values = a.values + k;
        const int32_t *restrict columns = a.columns + k;
        FLM_EACH_LANE (lane) sums[FLM_SLOT(lane)] += values[lane] * (x[columns[lane]] - own[lane]);
    }
}
