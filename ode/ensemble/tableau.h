/* The coefficients of one-step methods. Each stepper in kernels/ gives its formula. */
#ifndef FLM_ODE_ENSEMBLE_TABLEAU_H
#define FLM_ODE_ENSEMBLE_TABLEAU_H

#include <stdbool.h>

enum { FLM_MAX_STAGES = 26, FLM_MAX_DEGREE = 9 };

typedef struct {
    int stages;
    int dense_stages; /* with those that only the interpolant needs */
    int degree;       /* of the interpolant */
    int error_order;  /* the estimate is O(h^error_order); 0 if there is none */
    bool first_same_as_last;
    double gamma;
    double c[FLM_MAX_STAGES], d[FLM_MAX_STAGES];
    double b[FLM_MAX_STAGES], e[FLM_MAX_STAGES]; /* the weights of the result and of its error */
    double a[FLM_MAX_STAGES][FLM_MAX_STAGES];
    union {
        double coupling[FLM_MAX_STAGES][FLM_MAX_STAGES];  /* Rosenbrock */
        double predictor[FLM_MAX_STAGES][FLM_MAX_STAGES]; /* ESDIRK: the first guess of a stage */
    };
    double dense[FLM_MAX_STAGES][FLM_MAX_DEGREE]; /* the weight of a stage in theta^(m + 1) */
} flm_tableau;

extern const flm_tableau flm_euler, flm_rk4, flm_cash_karp, flm_tsit5, flm_vern7, flm_vern9;
extern const flm_tableau flm_rosenbrock23, flm_rodas4, flm_rodas5p, flm_kvaerno3, flm_kvaerno5;

#endif
