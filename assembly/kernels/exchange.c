/* What passes between the packs of the kernel and the scalar functions of the terms, at one
 * quadrature point. Jets are in space. */
#define FLM_PARTNERS (FLM_COMPONENTWISE ? 1 : FLM_CELL_COMPONENTS)

typedef struct {
    flm_pack x[3], normal[3], inputs[FLM_INPUT_COMPONENTS + 1], old_history[FLM_CELL_HISTORY + 1];
    flm_pack state[FLM_CELL_COMPONENTS][4], operand[FLM_CELL_COMPONENTS][4];
    flm_pack f[FLM_CELL_COMPONENTS][4], g[FLM_CELL_COMPONENTS][FLM_PARTNERS][4][4];
    flm_pack history[FLM_CELL_HISTORY + 1], integrand;
} flm_exchange;

/* With more components the loops at a point stay rolled, and the terms scalar, to compile quickly.
 */
#define FLM_FEW_COMPONENTS (FLM_MOST_COMPONENTS <= 6)
#if FLM_FEW_COMPONENTS
#define FLM_EACH_COMPONENT(c, count) FLM_UNROLLED (c, 0, count)
#else
#define FLM_EACH_COMPONENT(c, count)                                                               \
    FLM_NO_UNROLL                                                                                  \
    for (int c = 0; c < (count); c++)
#endif

/* Whether slot i of a jet in space is among those that are kept. */
FLM_INLINE bool flm_kept(flm_slots slots, int i) {
    return i == 0 ? slots.first == 0 : slots.end > 1 && i <= FLM_AXES;
}

/* Whether the matrix has the block of these components. */
FLM_INLINE bool flm_coupled(int c, int d) {
    return !FLM_DECOUPLED || flm_components[c].couples >> flm_components[d].field & 1;
}

/* The factor of a lone term goes into the quadrature weight, where it costs one product. */
FLM_INLINE void flm_contribute(flm_pack *sum, int lane, real factor, real value) {
    if (FLM_TERMS == 1)
        FLM_LANE(*sum, lane) = value;
    else
        FLM_LANE(*sum, lane) += factor * value;
}
