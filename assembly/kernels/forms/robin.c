void form(flm_point *p) {
    for (int c = 0; c < FLM_COMPONENTS; c++) {
        p->g0[c][c] = p->a[0];
        p->f0[c] = p->a[1 + c % (FLM_COEFFICIENTS - 1)];
    }
}
