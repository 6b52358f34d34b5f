/* What coefficients that are computed at a point share. */

/* The argument of an analytic coefficient. */
typedef struct {
    real x[3], t, normal[3];
    const real *a;
} flm_place;

/* Adds `excess` times the projector onto a direction, unless its square length is `least` or less.
 */
FLM_INLINE void flm_add_projector(real tensor[6], real excess, const real v[3], real least) {
    const real square = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
    const real scale = square > least ? excess / square : 0;
    FLM_UNROLLED (i, 0, 3) tensor[i] += scale * v[i] * v[i];
    tensor[3] += scale * v[0] * v[1];
    tensor[4] += scale * v[1] * v[2];
    tensor[5] += scale * v[0] * v[2];
}

FLM_INLINE void flm_transversely_isotropic(real along, real across, const real fibre[3],
                                           real tensor[6]) {
    FLM_UNROLLED (i, 0, 6) tensor[i] = i < 3 ? across : 0;
    flm_add_projector(tensor, along - across, fibre, 0);
}

/* The second direction is first made perpendicular to the fibre. */
FLM_INLINE void flm_orthotropic(real along, real along_second, real across_both,
                                const real fibre[3], const real second[3], real tensor[6]) {
    flm_transversely_isotropic(along, across_both, fibre, tensor);
    real square = 0, shared = 0, size = 0, rest[3];
    FLM_UNROLLED (i, 0, 3) {
        square += fibre[i] * fibre[i];
        shared += fibre[i] * second[i];
        size += second[i] * second[i];
    }
    const real part = square > 0 ? shared / square : 0;
    FLM_UNROLLED (i, 0, 3) rest[i] = second[i] - part * fibre[i];
    flm_add_projector(tensor, along_second - across_both, rest, FLM_EPSILON * size);
}
