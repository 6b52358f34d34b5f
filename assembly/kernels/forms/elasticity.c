/* The stress is lambda tr(eps) I + 2 mu eps. */
void form(flm_point *p) {
    const real young = p->a[0], poisson = p->a[1];
    const real mu = young / (2 * (1 + poisson)), lambda = 2 * mu * poisson / (1 - 2 * poisson);
    for (int c = 0; c < FLM_COMPONENTS; c++)
        for (int d = 0; d < FLM_COMPONENTS; d++) {
            p->g3[c][c][d][d] += mu;
            p->g3[c][d][d][c] += mu;
            p->g3[c][d][c][d] += lambda;
        }
}
