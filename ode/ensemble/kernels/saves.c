/* Writing rows. Those that a trajectory does not reach are NaN. */

FLM_INLINE void flm_turn_to_row(const flm_solve_arguments *args, flm_trajectories *s, int row,
                                int l) {
    s->row[l] = row;
    if (FLM_SAVES_AT_TIMES)
        s->next_save[l] = row < args->rows ? args->save_times[row] : copysign(INFINITY, s->step[l]);
}

FLM_INLINE void flm_write_value(const flm_solve_arguments *args, const flm_trajectories *s, int i,
                                real value, int l) {
    const int column = (int)args->columns[i];
    if (column < 0) return;
    const int64_t k = (int64_t)s->row[l] * args->saved_components + column;
    *flm_real_in(args->arrays[FLM_ARRAY_SAVED_STATES], k, s->first + s->offset[l]) = value;
}

FLM_INLINE void flm_end_row(const flm_solve_arguments *args, flm_trajectories *s, real t, int l) {
    *flm_real_in(args->arrays[FLM_ARRAY_SAVED_TIMES], s->row[l], s->first + s->offset[l]) = t;
    flm_turn_to_row(args, s, s->row[l] + 1, l);
}

FLM_INLINE void flm_save_nothing(const flm_solve_arguments *args, flm_trajectories *s, int l) {
    FLM_EACH_STATE (i) flm_write_value(args, s, i, NAN, l);
    flm_end_row(args, s, NAN, l);
}

FLM_INLINE void flm_save_state(const flm_solve_arguments *args, flm_trajectories *s, int l) {
    if (s->row[l] == args->rows) return;
    FLM_EACH_STATE (i) flm_write_value(args, s, i, s->u[i][l], l);
    flm_end_row(args, s, s->t[l], l);
}

FLM_INLINE void flm_save_start(const flm_solve_arguments *args, flm_trajectories *s, int l) {
    flm_turn_to_row(args, s, 0, l);
    while (FLM_SAVES_AT_TIMES && flm_direction(s, l) * (s->next_save[l] - s->t[l]) < 0)
        flm_save_nothing(args, s, l);
    s->first_row[l] = s->row[l];
    if (!flm_runs(s, l)) return;
    if (FLM_SAVES_STEPS) flm_save_state(args, s, l);
    while (FLM_SAVES_AT_TIMES && s->next_save[l] == s->t[l]) flm_save_state(args, s, l);
}

/* The rows that a step passed, before it is committed. */
FLM_INLINE void flm_save_passed(const flm_solve_arguments *args, flm_trajectories *s,
                                flm_step *step) {
    flm_integers due;
    FLM_EACH_SLOT (l)
        due[l] = step->accepted[l] & flm_has_reached(s, l, step->reached[l], s->next_save[l]);
    if (!flm_any(due)) return;
    if (!FLM_EVENTS) flm_make_interpolant(s, step);
    FLM_EACH_SLOT_IN_TURN (l)
        while (due[l] && flm_has_reached(s, l, step->reached[l], s->next_save[l])) {
            const real t = s->next_save[l];
            const real theta = step->fraction[l] * ((t - s->t[l]) / (step->reached[l] - s->t[l]));
            FLM_EACH_STATE (i)
                flm_write_value(args, s, i, flm_interpolate(s, step, theta, i, l), l);
            flm_end_row(args, s, t, l);
        }
}
