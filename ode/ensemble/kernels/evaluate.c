/* All rates, or all Jacobian blocks, at states that are stored one trajectory after another. */

typedef struct {
    flm_inputs inputs;
    flm_reals t;
    flm_states u, f;
    int64_t first; /* the trajectory in slot 0 */
} flm_evaluation;

FLM_INLINE void flm_evaluate(const flm_evaluate_arguments *args, flm_team team,
                             flm_evaluation *at) {
    flm_load_shared(&at->inputs, args->shared);
    FLM_EACH_LANE_IN_TURN (lane) {
        const int l = FLM_SLOT(lane);
        const int64_t own = team.index * FLM_LANES + lane;
        const int64_t trajectory = own < args->count ? own : args->count - 1;
        at->first = own - l;
        at->t[l] = flm_value(args->time);
        FLM_EACH_STATE (i) at->u[i][l] = args->u[trajectory * FLM_STATES + i];
        FLM_EACH (k, FLM_PARAMETERS)
            at->inputs.p[k][l] = *flm_real_in(args->parameters, k, trajectory);
    }
    flm_rates_at(&at->inputs, at->t, at->u, at->f);
}

#if FLM_WANTS_JACOBIAN
FLM_KERNEL(flm_ensemble_evaluate, flm_evaluate_arguments) {
    flm_evaluation at;
    flm_evaluate(&args, team, &at);
    flm_states least, jacobian[FLM_STATES];
    FLM_EACH_ENTRY (i, l) least[i][l] = sqrt(FLM_EPSILON);
    flm_raise_to_largest(at.u, least);
    flm_jacobian_at(&at.inputs, at.t, at.u, at.f, least, jacobian);
    for (int l = 0; l < FLM_SLOTS && at.first + l < args.count; l++) {
        real *block = args.result + (at.first + l) * FLM_STATES * FLM_STATES;
        FLM_EACH_STATE (i)
            FLM_EACH_STATE (j) block[i * FLM_STATES + j] = jacobian[i][j][l];
    }
}
#else
FLM_KERNEL(flm_ensemble_evaluate, flm_evaluate_arguments) {
    flm_evaluation at;
    flm_evaluate(&args, team, &at);
    for (int l = 0; l < FLM_SLOTS && at.first + l < args.count; l++)
        FLM_EACH_STATE (i) args.result[(at.first + l) * FLM_STATES + i] = at.f[i][l];
}
#endif
