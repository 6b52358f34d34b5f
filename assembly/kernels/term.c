/* One term at one point of one cell. Each term has its own copy, after its form.
 *
 * FLM_OF_TERM(components) gives the cell's component for each of the form's, or -1, and
 * FLM_OF_TERM(coefficients) the place of each a[] among the values of all coefficients. */

FLM_INLINE real FLM_OF_TERM(f)(const flm_point *p, int c, int i) {
    return i ? p->f1[c][i - 1] : p->f0[c];
}

FLM_INLINE real FLM_OF_TERM(g)(const flm_point *p, int c, int d, int i, int j) {
    if (i) return j ? p->g3[c][d][i - 1][j - 1] : p->g2[c][d][i - 1];
    return j ? p->g1[c][d][j - 1] : p->g0[c][d];
}

/* Slot i of what multiplies test component c in the vector. */
FLM_INLINE real FLM_OF_TERM(tested)(const flm_point *p, const flm_exchange *io, int lane, int c,
                                    int i) {
    const bool residual = FLM_PRODUCT == FLM_MAKE_RESIDUAL;
    real sum = -0.0;
    if (residual && FLM_TERM_LOADS >> (i > 0) & 1)
        sum = FLM_TERM_NONLINEAR ? FLM_OF_TERM(f)(p, c, i) : -FLM_OF_TERM(f)(p, c, i);
    const flm_slots slots = residual ? flm_state_slots : flm_operand_slots;
    if ((residual && FLM_TERM_NONLINEAR) || !FLM_TERM_PAIRS || slots.first == slots.end) return sum;
    FLM_EACH_COMPONENT (d, FLM_COMPONENTS) {
        const int trial = FLM_OF_TERM(components)[d];
        if (trial < 0 || (FLM_TERM_COMPONENTWISE && d != c)) continue;
        if (!flm_coupled(FLM_OF_TERM(components)[c], trial)) continue;
        FLM_UNROLLED (j, 0, 4)
            if (flm_blocks_pair(FLM_TERM_PAIRS, i, j) && flm_kept(slots, j))
                sum += FLM_OF_TERM(g)(p, c, d, i, j) *
                       FLM_LANE((residual ? io->state : io->operand)[trial][j], lane);
    }
    return sum;
}

FLM_INLINE void FLM_OF_TERM(give)(flm_point *p, const flm_place *place, const real *values,
                                  const flm_exchange *io, int lane) {
    p->t = place->t;
    FLM_UNROLLED (i, 0, 3) p->x[i] = place->x[i], p->normal[i] = place->normal[i];
    FLM_UNROLLED (k, 0, FLM_COEFFICIENTS) p->a[k] = values[FLM_OF_TERM(coefficients)[k]];
    FLM_UNROLLED (k, 0, FLM_HISTORY)
        p->history[k] = p->old_history[k] = FLM_LANE(io->old_history[k], lane);
    if (!FLM_READS_STATE || (!FLM_TERM_NONLINEAR && FLM_PRODUCT != FLM_MAKE_INTEGRAL)) return;
    FLM_EACH_COMPONENT (c, FLM_COMPONENTS) {
        const int own = FLM_OF_TERM(components)[c];
        if (own < 0) continue;
        if (flm_kept(flm_state_slots, 0)) p->u[c] = FLM_LANE(io->state[own][0], lane);
        FLM_UNROLLED (i, 1, 4)
            if (flm_kept(flm_state_slots, i))
                p->grad_u[c][i - 1] = FLM_LANE(io->state[own][i], lane);
    }
}

FLM_INLINE void FLM_OF_TERM(take_vector)(const flm_point *p, real factor, flm_exchange *io,
                                         int lane) {
    FLM_EACH_COMPONENT (c, FLM_COMPONENTS) {
        const int test = FLM_OF_TERM(components)[c];
        FLM_UNROLLED (i, 0, 4)
            if (test >= 0 && flm_kept(flm_vector_slots, i))
                flm_contribute(&io->f[test][i], lane, factor,
                               FLM_OF_TERM(tested)(p, io, lane, c, i));
    }
}

FLM_INLINE void FLM_OF_TERM(take_matrix)(const flm_point *p, real factor, flm_exchange *io,
                                         int lane) {
    FLM_EACH_COMPONENT (c, FLM_COMPONENTS)
        FLM_EACH_COMPONENT (d, FLM_COMPONENTS) {
            const int test = FLM_OF_TERM(components)[c], trial = FLM_OF_TERM(components)[d];
            if (test < 0 || trial < 0 || !flm_block_computed(test, trial)) continue;
            if (FLM_TERM_COMPONENTWISE && d != c) continue;
            FLM_UNROLLED (i, 0, 1 + FLM_AXES)
                FLM_UNROLLED (j, 0, 1 + FLM_AXES)
                    if (flm_blocks_pair(FLM_TERM_PAIRS & FLM_PAIRS, i, j))
                        flm_contribute(&io->g[test][FLM_COMPONENTWISE ? 0 : trial][i][j], lane,
                                       factor, FLM_OF_TERM(g)(p, c, d, i, j));
        }
}

/* No loop is entered that would do nothing: gcc may keep its husk, and then not vectorise. */
FLM_INLINE void FLM_OF_TERM(add)(const flm_place *place, const real *values, real factor,
                                 flm_exchange *io, int lane) {
    flm_point p = {{0}};
    FLM_OF_TERM(give)(&p, place, values, io, lane);
    FLM_FORM(&p);
    FLM_UNROLLED (k, 0, FLM_HISTORY) FLM_LANE(io->history[k], lane) = p.history[k];
    if (FLM_PRODUCT == FLM_MAKE_INTEGRAL) flm_contribute(&io->integrand, lane, factor, p.integrand);
    if (flm_vector_slots.first < flm_vector_slots.end)
        FLM_OF_TERM(take_vector)(&p, factor, io, lane);
    if (FLM_TERM_PAIRS & FLM_PAIRS) FLM_OF_TERM(take_matrix)(&p, factor, io, lane);
}

#undef FLM_OF_TERM
#undef FLM_FORM
#undef flm_point
#undef FLM_COMPONENTS
#undef FLM_COEFFICIENTS
#undef FLM_HISTORY
#undef FLM_TERM_LOADS
#undef FLM_TERM_PAIRS
#undef FLM_TERM_NONLINEAR
#undef FLM_TERM_COMPONENTWISE
