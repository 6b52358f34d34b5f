/* Ito equations du = f dt + g dW: the method of Euler and Maruyama, and (with two stages) the
 * stochastic improved Euler method SIEA of A. Tocino and J. Vigo-Aguiar, SIAM J. Sci. Comput. 24
 * (2002) 507-523. */

enum { FLM_DRAWS = FLM_WIENER_PROCESSES ? FLM_WIENER_PROCESSES : FLM_STATES };

/* With diagonal noise a row has one column, and each state its own process. */
#if FLM_WIENER_PROCESSES
#define FLM_COLUMNS FLM_WIENER_PROCESSES
#define FLM_NOISE_AT(g, i, j) (g)[i][j]
#define FLM_DRAW_AT(i, j) (j)
#else
#define FLM_COLUMNS 1
#define FLM_NOISE_AT(g, i, j) (g)[i]
#define FLM_DRAW_AT(i, j) (i)
#endif

FLM_INLINE void flm_own_noise(real t, const real *u, const real *p, const real *shared,
                              flm_noise_row *g) {
    FLM_EACH_STATE (i)
        FLM_EACH (j, FLM_COLUMNS) FLM_NOISE_AT(g, i, j) = 0;
    flm_noise point = {t, u, p, shared, g};
    flm_user_noise(&point);
}

FLM_INLINE void flm_stochastic_step(const flm_solve_arguments *args, const flm_trajectories *s,
                                    flm_step *step, int l) {
    const real *shared = s->inputs.shared;
    const real t = flm_stage_time(s, step, 0, l), h = step->h[l], root = sqrt(fabs(h));
    flm_own_states u, f, next;
    flm_own_parameters p;
    flm_noise_row g[FLM_STATES];
    real normals[FLM_DRAWS];
    flm_gather(u, s->u, FLM_STATES, l);
    flm_gather(p, s->inputs.p, FLM_PARAMETERS, l);
    flm_draw_normals(args->seed, args->first_trajectory + s->first + s->offset[l], s->start[l],
                     s->accepted[l], FLM_DRAWS, normals);
    flm_own_rates(t, u, p, shared, f);
    flm_own_noise(t, u, p, shared, g);
    FLM_EACH_STATE (i) {
        real sum = -0.0;
        FLM_EACH (j, FLM_COLUMNS) sum += FLM_NOISE_AT(g, i, j) * normals[FLM_DRAW_AT(i, j)];
        next[i] = u[i] + (h * f[i] + root * sum);
    }
#if FLM_STAGES == 2
    const real end = flm_stage_time(s, step, 1, l);
    flm_own_states above, below, end_f;
    flm_noise_row g_above[FLM_STATES], g_below[FLM_STATES];
    FLM_EACH_STATE (i) {
        above[i] = u[i] + h * f[i] + root * FLM_NOISE_AT(g, i, 0);
        below[i] = u[i] + h * f[i] - root * FLM_NOISE_AT(g, i, 0);
    }
    flm_own_rates(end, next, p, shared, end_f);
    flm_own_noise(end, above, p, shared, g_above);
    flm_own_noise(end, below, p, shared, g_below);
    FLM_EACH_STATE (i) {
        const real z = normals[FLM_DRAW_AT(i, 0)];
        const real up = FLM_NOISE_AT(g_above, i, 0), down = FLM_NOISE_AT(g_below, i, 0);
        const real noise = (2 * FLM_NOISE_AT(g, i, 0) + up + down) * z + (up - down) * (z * z - 1);
        next[i] = u[i] + (0.5 * h * (f[i] + end_f[i]) + 0.25 * root * noise);
    }
#endif
    flm_scatter(step->next, next, FLM_STATES, l);
}

FLM_INLINE void flm_take_step(const flm_solve_arguments *args, flm_trajectories *s,
                              flm_step *step) {
    FLM_EACH_SLOT (l) flm_stochastic_step(args, s, step, l);
}

/* A path has none, so steps end on the save times. */
FLM_INLINE void flm_make_interpolant(const flm_trajectories *s, flm_step *step) {
    FLM_EACH_ENTRY (i, l) step->dense[0][i][l] = 0;
}
