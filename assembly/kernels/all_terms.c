/* The scalar work of one cell at one point: its coefficients, and then each term. */

#define FLM_CALL_TERM(k)                                                                           \
    flm_of_term##k##_add(&place, values, flm_value(args->factors[k]), io, lane);

FLM_INLINE void flm_call_terms(const flm_cell_arguments *args, flm_exchange *io, int lane) {
    flm_place place = {{0}};
    place.t = flm_value(args->time);
    FLM_UNROLLED (i, 0, 3) {
        if (FLM_USES_X) place.x[i] = FLM_LANE(io->x[i], lane);
        if (FLM_USES_NORMAL) place.normal[i] = FLM_LANE(io->normal[i], lane);
    }
    real values[FLM_VALUES];
    FLM_UNROLLED (k, 0, FLM_INPUT_COMPONENTS) values[k] = FLM_LANE(io->inputs[k], lane);
    flm_derive_coefficients(&place, values);
    FLM_EACH_TERM(FLM_CALL_TERM)
}
