void form(flm_point *p) {
    for (int c = 0; c < FLM_COMPONENTS; c++)
        for (int j = 0; j < FLM_COEFFICIENTS; j++) p->g1[c][c][j] = p->a[j];
}
