#include "src/linalg/kernels/slices.h"

FLM_KERNEL(flm_slices_fill, flm_slices_arguments) {
    FLM_EACH_LANE_IN_TURN (lane) {
        const int64_t row = team.index * FLM_LANES + lane;
        if (row >= args.slices.rows) continue;
        real *target = args.slices.values + args.slices.starts[team.index] + lane;
        for (int32_t k = args.offsets[row]; k < args.offsets[row + 1]; k++, target += FLM_LANES)
            *target = args.values[k];
    }
}
