/* The rates and the Jacobian of a system, for all slots. */

/* A few shared parameters are copied, so that they can stay in registers. */
#define FLM_COPIES_SHARED (FLM_SHARED_PARAMETERS <= 32)

typedef struct {
    flm_reals p[FLM_AT_LEAST_ONE(FLM_PARAMETERS)];
#if FLM_COPIES_SHARED
    real shared[FLM_AT_LEAST_ONE(FLM_SHARED_PARAMETERS)];
#else
    const real *shared;
#endif
} flm_inputs;

FLM_INLINE void flm_load_shared(flm_inputs *inputs, const real *shared) {
#if FLM_COPIES_SHARED
    FLM_EACH (i, FLM_SHARED_PARAMETERS) inputs->shared[i] = shared[i];
#else
    inputs->shared = shared;
#endif
}

typedef real flm_own_states[FLM_STATES];
typedef real flm_own_parameters[FLM_AT_LEAST_ONE(FLM_PARAMETERS)];

FLM_INLINE void flm_own_rates(real t, const real *u, const real *p, const real *shared, real *du) {
    FLM_EACH (i, FLM_STATES) du[i] = 0;
    flm_rates point = {t, u, p, shared, du};
    flm_user_rates(&point);
}

FLM_INLINE void flm_slot_rates(const flm_inputs *inputs, real t, const flm_states u, flm_states f,
                               int l) {
    flm_own_states own_u, du;
    flm_own_parameters p;
    flm_gather(own_u, u, FLM_STATES, l);
    flm_gather(p, inputs->p, FLM_PARAMETERS, l);
    flm_own_rates(t, own_u, p, inputs->shared, du);
    flm_scatter(f, du, FLM_STATES, l);
}

/* A long function is compiled once, and not again for every stage. */
#if FLM_LONG_RATES
FLM_OUTLINE
#else
FLM_INLINE
#endif
void flm_rates_at(const flm_inputs *inputs, const flm_reals t, const flm_states u, flm_states f) {
    FLM_EACH_SLOT (l) flm_slot_rates(inputs, t[l], u, f, l);
}

#if FLM_JACOBIAN
FLM_INLINE void flm_slot_jacobian(const flm_inputs *inputs, real t, const flm_states u,
                                  flm_states *jacobian, int l) {
    flm_own_states own_u, dfdu[FLM_STATES];
    flm_own_parameters p;
    flm_gather(own_u, u, FLM_STATES, l);
    flm_gather(p, inputs->p, FLM_PARAMETERS, l);
    FLM_EACH_STATE (i)
        FLM_EACH_STATE (j) dfdu[i][j] = 0;
    flm_jacobian point = {t, own_u, p, inputs->shared, dfdu};
    flm_user_jacobian(&point);
    FLM_EACH_STATE (i)
        FLM_EACH_STATE (j) jacobian[i][j][l] = dfdu[i][j];
}
#endif

/* `f` has the rates at u. A difference treats a state as being at least `least` in size. */
#if FLM_ROLLED
FLM_OUTLINE
#else
FLM_INLINE
#endif
void flm_jacobian_at(const flm_inputs *inputs, const flm_reals t, const flm_states u,
                     const flm_states f, const flm_states least, flm_states *jacobian) {
#if FLM_JACOBIAN && FLM_ROLLED
    FLM_EACH_SLOT_IN_TURN (l) flm_slot_jacobian(inputs, t[l], u, jacobian, l);
#elif FLM_JACOBIAN
    FLM_EACH_SLOT (l) flm_slot_jacobian(inputs, t[l], u, jacobian, l);
#else
    flm_states moved, moved_f;
    flm_copy(moved, u);
    FLM_EACH_STATE (j) {
        FLM_EACH_SLOT (l) moved[j][l] += sqrt(FLM_EPSILON) * flm_larger(fabs(u[j][l]), least[j][l]);
        flm_rates_at(inputs, t, moved, moved_f);
        flm_reals inverse;
        FLM_EACH_SLOT (l) {
            inverse[l] = 1 / (moved[j][l] - u[j][l]);
            moved[j][l] = u[j][l];
        }
        FLM_EACH_ENTRY (i, l) jacobian[i][j][l] = (moved_f[i][l] - f[i][l]) * inverse[l];
    }
#endif
}

/* For rates that add states of unlike sizes, as algebraic equations do: a smaller change in one of
 * them would be rounded away. */
FLM_INLINE void flm_raise_to_largest(const flm_states u, flm_states least) {
    flm_reals largest;
    FLM_EACH_SLOT (l) largest[l] = 0;
    FLM_EACH_ENTRY (i, l) largest[l] = flm_larger(largest[l], fabs(u[i][l]));
    FLM_EACH_ENTRY (i, l)
        least[i][l] = flm_larger(least[i][l], sqrt(sqrt(FLM_EPSILON)) * largest[l]);
}
