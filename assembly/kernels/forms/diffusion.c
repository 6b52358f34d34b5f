static real tensor(const real *a, int i, int j) {
    if (FLM_COEFFICIENTS == 9) return a[3 * i + j];
    if (i == j) return a[i % FLM_COEFFICIENTS];
    if (FLM_COEFFICIENTS == 6) return a[i + j == 1 ? 3 : i + j == 3 ? 4 : 5];
    return 0;
}

void form(flm_point *p) {
    for (int c = 0; c < FLM_COMPONENTS; c++)
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++) p->g3[c][c][i][j] = tensor(p->a, i, j);
}
