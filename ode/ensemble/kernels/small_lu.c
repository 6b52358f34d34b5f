/* Gaussian elimination with partial pivoting in registers. Rows are exchanged by selects, since an
 * index known only at run time would put the matrix in memory and stop vectorisation. */

typedef struct {
    flm_states a[FLM_STATES]; /* then the factors, with the diagonal inverted */
    flm_states pivot;         /* the row that step k exchanges with row k */
} flm_lu;

FLM_INLINE void flm_exchange_if(bool condition, real *x, real *y) {
    const real old_x = *x, old_y = *y;
    *x = flm_choose(condition, old_y, old_x);
    *y = flm_choose(condition, old_x, old_y);
}

FLM_INLINE void flm_factor_slot(flm_lu *lu, int l) {
    flm_own_states a[FLM_STATES];
    FLM_EACH_STATE (i) flm_gather(a[i], lu->a[i], FLM_STATES, l);
    FLM_EACH_STATE (k) {
        real pivot = k, largest = fabs(a[k][k]);
        FLM_EACH_STATE (i) {
            if (i <= k) continue;
            pivot = flm_choose(fabs(a[i][k]) > largest, i, pivot);
            largest = flm_larger(fabs(a[i][k]), largest);
        }
        lu->pivot[k][l] = pivot;
        FLM_EACH_STATE (i)
            FLM_EACH_STATE (j)
                if (i > k && j >= k) flm_exchange_if(pivot == i, &a[k][j], &a[i][j]);
        a[k][k] = 1 / a[k][k];
        FLM_EACH_STATE (i) {
            if (i <= k) continue;
            a[i][k] *= a[k][k];
            FLM_EACH_STATE (j)
                if (j > k) a[i][j] -= a[i][k] * a[k][j];
        }
    }
    FLM_EACH_STATE (i) flm_scatter(lu->a[i], a[i], FLM_STATES, l);
}

FLM_INLINE void flm_substitute_slot(const flm_lu *lu, flm_states right, int l) {
    flm_own_states x;
    flm_gather(x, right, FLM_STATES, l);
    FLM_EACH_STATE (k) {
        FLM_EACH_STATE (i)
            if (i > k) flm_exchange_if(lu->pivot[k][l] == i, &x[k], &x[i]);
        FLM_EACH_STATE (i)
            if (i > k) x[i] -= lu->a[i][k][l] * x[k];
    }
    FLM_EACH_STATE (back) {
        const int k = FLM_STATES - 1 - back;
        x[k] *= lu->a[k][k][l];
        FLM_EACH_STATE (i)
            if (i < k) x[i] -= lu->a[i][k][l] * x[k];
    }
    flm_scatter(right, x, FLM_STATES, l);
}

FLM_INLINE void flm_factor(flm_lu *lu) {
    FLM_EACH_SLOT (l) flm_factor_slot(lu, l);
}

/* The solution replaces the right-hand side. */
FLM_INLINE void flm_substitute(const flm_lu *lu, flm_states x) {
    FLM_EACH_SLOT (l) flm_substitute_slot(lu, x, l);
}
