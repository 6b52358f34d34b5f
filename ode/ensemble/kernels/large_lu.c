/* Gaussian elimination with partial pivoting in memory. Each slot exchanges its own rows, and all
 * eliminate together. */

typedef struct {
    flm_states a[FLM_STATES];       /* then the factors, with the diagonal inverted */
    flm_integers pivot[FLM_STATES]; /* the row that step k exchanges with row k */
} flm_lu;

FLM_INLINE void flm_exchange(real *x, real *y) {
    const real old_x = *x;
    *x = *y;
    *y = old_x;
}

FLM_INLINE void flm_bring_up_pivot(flm_lu *lu, int k, int l) {
    int pivot = k;
    for (int i = k + 1; i < FLM_STATES; i++)
        if (fabs(lu->a[i][k][l]) > fabs(lu->a[pivot][k][l])) pivot = i;
    lu->pivot[k][l] = pivot;
    if (pivot == k) return;
    FLM_EACH_STATE (j) flm_exchange(&lu->a[k][j][l], &lu->a[pivot][j][l]);
}

FLM_OUTLINE void flm_factor(flm_lu *lu) {
    FLM_EACH_STATE (k) {
        FLM_EACH_SLOT_IN_TURN (l) flm_bring_up_pivot(lu, k, l);
        FLM_EACH_SLOT (l) lu->a[k][k][l] = 1 / lu->a[k][k][l];
        FLM_NO_UNROLL
        for (int i = k + 1; i < FLM_STATES; i++) {
            flm_integers needed; /* large Jacobians are mostly zeros */
            FLM_EACH_SLOT (l) {
                lu->a[i][k][l] *= lu->a[k][k][l];
                needed[l] = lu->a[i][k][l] != 0;
            }
            if (!flm_any(needed)) continue;
            FLM_NO_UNROLL
            for (int j = k + 1; j < FLM_STATES; j++)
                FLM_EACH_SLOT (l) lu->a[i][j][l] -= lu->a[i][k][l] * lu->a[k][j][l];
        }
    }
}

/* Takes the product of the columns from `first` to `end` of row i with x away from x[i]. */
FLM_INLINE void flm_reduce_row(const flm_lu *lu, int i, int first, int end, flm_states x) {
    flm_reals sum;
    FLM_EACH_SLOT (l) sum[l] = x[i][l];
    FLM_NO_UNROLL
    for (int j = first; j < end; j++)
        FLM_EACH_SLOT (l) sum[l] -= lu->a[i][j][l] * x[j][l];
    FLM_EACH_SLOT (l) x[i][l] = sum[l];
}

/* The solution replaces the right-hand side. */
FLM_OUTLINE void flm_substitute(const flm_lu *lu, flm_states x) {
    FLM_EACH_STATE (k)
        FLM_EACH_SLOT_IN_TURN (l)
            if (lu->pivot[k][l] != k) flm_exchange(&x[k][l], &x[lu->pivot[k][l]][l]);
    FLM_EACH_STATE (i) flm_reduce_row(lu, i, 0, i, x);
    FLM_EACH_STATE (back) {
        const int i = FLM_STATES - 1 - back;
        flm_reduce_row(lu, i, i + 1, FLM_STATES, x);
        FLM_EACH_SLOT (l) x[i][l] *= lu->a[i][i][l];
    }
}
