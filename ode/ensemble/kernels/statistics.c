/* The moments and extrema of parts of an array. Two passes keep the variance accurate when it is
 * small beside the mean. */
#include "ode/ensemble/kernels/arguments.h"

FLM_INLINE void flm_keep_value(flm_scalar *scalar, real value) {
#if FLM_SINGLE
    scalar->as_single = value;
#else
    scalar->as_double = value;
#endif
}

FLM_INLINE void flm_find_extrema(const real *values, int64_t count, flm_moments *moments) {
    FLM_SHARED real lowest[FLM_LANES], highest[FLM_LANES];
    FLM_EACH_LANE_IN_TURN (lane) {
        real low = INFINITY, high = -INFINITY;
        for (int64_t i = lane; i < count; i += FLM_LANES) {
            if (!isfinite(values[i])) continue;
            low = fmin(low, values[i]);
            high = fmax(high, values[i]);
        }
        lowest[lane] = low;
        highest[lane] = high;
    }
    flm_barrier();
    if (!FLM_LEADER) return;
    real low = INFINITY, high = -INFINITY;
    for (int lane = 0; lane < FLM_LANES; lane++) {
        low = fmin(low, lowest[lane]);
        high = fmax(high, highest[lane]);
    }
    flm_keep_value(&moments->minimum, low);
    flm_keep_value(&moments->maximum, high);
}

FLM_INLINE void flm_find_moments(const real *values, int64_t count, flm_moments *moments) {
    const flm_team team = {0, 1, NULL}; /* all the items are this team's */
    double finite = 0, sum = 0, squares = 0;
    FLM_SUM_ITEMS (i, count, finite, sum) {
        finite += isfinite(values[i]);
        sum += isfinite(values[i]) ? values[i] : 0;
    }
    finite = flm_team_sum(finite);
    const double mean = flm_team_sum(sum) / finite;
    FLM_SUM_ITEMS (i, count, squares) {
        const double distance = isfinite(values[i]) ? values[i] - mean : 0;
        squares += distance * distance;
    }
    squares = flm_team_sum(squares);
    if (!FLM_LEADER) return;
    moments->count = finite;
    moments->mean = mean;
    moments->squares = squares;
}

FLM_KERNEL(flm_ensemble_moments, flm_statistics_arguments) {
    const int64_t k = team.index / args.parts, part = team.index % args.parts;
    const int64_t first = args.count * part / args.parts;
    const int64_t count = args.count * (part + 1) / args.parts - first;
    const real *values = (const real *)args.array.values + k * args.array.stride + first;
    flm_find_moments(values, count, &args.moments[team.index]);
    flm_find_extrema(values, count, &args.moments[team.index]);
}
