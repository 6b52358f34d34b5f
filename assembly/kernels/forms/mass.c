void form(flm_point *p) {
    for (int c = 0; c < FLM_COMPONENTS; c++) p->g0[c][c] = p->a[c % FLM_COEFFICIENTS];
}
