/* A fragment for any kernel with the lanes that the slices were made for. */
#include "src/linalg/kernels/slices.h"

/* Each lane's row of the slice, times x. Call it outside any phase. */
FLM_INLINE void flm_slice_product(const flm_slices a, int64_t slice, const real *restrict x,
                                  real sums[FLM_SLOTS]) {
    FLM_EACH_LANE (lane) sums[FLM_SLOT(lane)] = 0;
    const int64_t end = a.starts[slice + 1];
    for (int64_t k = a.starts[slice]; k < end; k += FLM_LANES) {
        const real *restrict values = a.values + k;
        const int32_t *restrict columns = a.columns + k;
        FLM_EACH_LANE (lane) sums[FLM_SLOT(lane)] += values[lane] * x[columns[lane]];
    }
}
