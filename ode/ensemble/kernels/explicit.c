/* Explicit Runge-Kutta methods: k[i] = f(t + c[i] h, u + h sum a[i][j] k[j]). */

/* The products of h and a are shared by the states, and by all steps of one size. */
FLM_INLINE void flm_explicit_stage(const flm_trajectories *s, const flm_step *step, int stage,
                                   flm_states *k) {
    const real *a = FLM_ROW(flm_a, stage);
    flm_states y;
    FLM_EACH_ENTRY (i, l) {
        real sum = s->u[i][l];
        FLM_EACH (j, stage)
            if (a[j] != 0) sum += step->h[l] * a[j] * k[j][i][l];
        y[i][l] = sum;
    }
    flm_stage_rates(s, step, flm_c[stage], y, k[stage]);
}

FLM_INLINE void flm_take_step(const flm_solve_arguments *args, flm_trajectories *s,
                              flm_step *step) {
    enum { INNER_STAGES = FLM_STAGES - FLM_FIRST_SAME_AS_LAST };
    FLM_STAGES_OF(step, k);
    if (!FLM_FIRST_SAME_AS_LAST) flm_stage_rates(s, step, 0, s->u, s->f);
    flm_copy(k[0], s->f);
    FLM_EACH (before, INNER_STAGES - 1) flm_explicit_stage(s, step, before + 1, k);
    /* Here the terms are summed first, so that u is rounded once. */
    FLM_EACH_ENTRY (i, l)
        step->next[i][l] = s->u[i][l] + step->h[l] * flm_weigh(flm_b, INNER_STAGES, k, i, l);
    if (FLM_FIRST_SAME_AS_LAST) {
        flm_stage_rates(s, step, 1, step->next, k[FLM_STAGES - 1]);
        flm_copy(step->next_f, k[FLM_STAGES - 1]);
    }
    if (!FLM_ADAPTIVE) return;
    FLM_EACH_ENTRY (i, l) step->error[i][l] = step->h[l] * flm_weigh(flm_e, FLM_STAGES, k, i, l);
}

/* The weights of theta sum to 1 and those of each higher power to 0. Some are in the thousands, so
 * they are applied to the stages' differences from the first, where rounding costs far less. */
FLM_INLINE void flm_make_interpolant(const flm_trajectories *s, flm_step *step) {
    FLM_EACH (extra, FLM_DENSE_STAGES - FLM_STAGES)
        flm_explicit_stage(s, step, FLM_STAGES + extra, step->k);
    FLM_EACH_ENTRY (i, l) {
        FLM_EACH (j, FLM_DENSE_STAGES - 1) step->k[j + 1][i][l] -= step->k[0][i][l];
        FLM_EACH (m, FLM_DEGREE) {
            const real first = m ? -0.0 : step->k[0][i][l];
            const real others =
                flm_weigh(FLM_ROW(flm_dense, m) + 1, FLM_DENSE_STAGES - 1, step->k + 1, i, l);
            step->dense[m][i][l] = step->h[l] * (first + others);
        }
    }
}
