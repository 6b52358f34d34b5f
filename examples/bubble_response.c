/* The frequency response of a gas bubble in an ultrasound field, by the Keller-Miksis equation.
 * Events put a step's end on every turning point, where a hook keeps the largest radius.
 *
 * Draws the response as bubble_response.svg, or under the name that it is given. */
#include "check.h"

#include <fulmen/fulmen.h>

enum { COUNT = 129, TRANSIENT = 8, RECORDED = 4 }; /* frequencies, and periods */

/* The radius r is relative to that at rest, and time counts periods. */
static const char bubble[] =
    "static const double radius = 1e-5, drive = 1.5e5, ambient = 1e5 - 3166.775638952003,\n"
    "    density = 997.0639504998557, sigma = 0.071977583160056, kappa = 1.4,\n"
    "    viscosity = 0.0008902125058209557, sound = 1497.251785455527;\n"
    "void rates(flm_rates *x) {\n"
    "    const double f = x->p[0], r = x->u[0], v = x->u[1], phase = 2 * M_PI * x->t;\n"
    "    const double mach = radius * f / sound, inertia = density * pow(radius * f, 2);\n"
    "    const double tension = 2 * sigma / radius, friction = 4 * viscosity * f;\n"
    "    const double gas = (tension + ambient) * pow(r, -3 * kappa);\n"
    "    const double pressure = gas * (1 + (1 - 3 * kappa) * mach * v)\n"
    "        - (ambient + drive * sin(phase)) * (1 + mach * v) - (tension + friction * v) / r\n"
    "        - 2 * M_PI * mach * r * drive * cos(phase);\n"
    "    x->du[0] = v;\n"
    "    x->du[1] = (pressure / inertia - 1.5 * (1 - mach * v / 3) * v * v)\n"
    "        / (r * (1 - mach * v) + friction * mach / inertia);\n"
    "}\n"
    "void turning(flm_events *x) { x->value[0] = x->u[1]; }\n"
    "void keep(flm_hook *x) { x->accumulators[0] = fmax(x->accumulators[0], x->u[0]); }\n";

static void find_largest(flm_ensemble *ensemble, int start, int end, double *largest) {
    const flm_solve_options solve = {.start = start, .end = end, .relative_tolerance = 1e-9};
    check(flm_ensemble_fill(ensemble, FLM_ARRAY_ACCUMULATORS, (double[]){0}));
    check(flm_ensemble_solve(ensemble, &solve));
    check(flm_ensemble_check(ensemble));
    check(flm_ensemble_get(ensemble, FLM_ARRAY_ACCUMULATORS, largest));
}

static double x_of(double frequency) { return 60 + 560 * log(frequency / 2e4) / log(50); }
static double y_of(double radius) { return 350 - 33 * radius; }

static bool draw(const char *path, const double *frequencies, double largest[RECORDED][COUNT]) {
    FILE *svg = fopen(path, "w");
    if (!svg) return false;
    fputs("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 650 400' text-anchor='middle' "
          "font-family='sans-serif' font-size='13'>\n"
          "<rect width='650' height='400' fill='white'/>\n"
          "<path d='M60 20V350H620' fill='none' stroke='black'/>\n"
          "<text x='340' y='390'>frequency (kHz)</text>\n"
          "<text transform='translate(22 185) rotate(-90)'>largest radius in a period / radius at "
          "rest</text>\n",
          svg);
    const int ticks[] = {20, 50, 100, 200, 500, 1000};
    for (int i = 0; i < 6; i++)
        fprintf(svg, "<text x='%.1f' y='368'>%d</text><text x='46' y='%.1f'>%d</text>\n",
                x_of(1e3 * ticks[i]), ticks[i], y_of(2 * i) + 4, 2 * i);
    for (int period = 0; period < RECORDED; period++)
        for (int i = 0; i < COUNT; i++)
            fprintf(svg, "<circle cx='%.1f' cy='%.1f' r='1.5' fill='#1f5fa8'/>\n",
                    x_of(frequencies[i]), y_of(largest[period][i]));
    fputs("</svg>\n", svg);
    return fclose(svg) == 0;
}

int main(int count, char **words) {
    double frequencies[COUNT], early[COUNT], largest[RECORDED][COUNT];
    for (int i = 0; i < COUNT; i++) frequencies[i] = 2e4 * pow(50, (double)i / (COUNT - 1));

    flm_context *context;
    flm_ensemble *ensemble;
    const flm_ensemble_options system = {.trajectories = COUNT,
                                         .text = bubble,
                                         .states = 2,
                                         .parameters = 1,
                                         .accumulators = 1,
                                         .events = "turning",
                                         .on_step = "keep"};
    check(flm_context_create(NULL, &context));
    check(flm_ensemble_create(context, &system, &ensemble));
    check(flm_ensemble_fill(ensemble, FLM_ARRAY_STATE, (double[]){1, 0}));
    check(flm_ensemble_set(ensemble, FLM_ARRAY_PARAMETERS, frequencies));
    find_largest(ensemble, 0, 2, early);
    find_largest(ensemble, 2, TRANSIENT, largest[0]);
    for (int period = 0; period < RECORDED; period++)
        find_largest(ensemble, TRANSIENT + period, TRANSIENT + period + 1, largest[period]);
    flm_ensemble_destroy(ensemble);
    flm_context_destroy(context);

    const char *path = count > 1 ? words[1] : "bubble_response.svg";
    if (!draw(path, frequencies, largest)) {
        perror(path);
        return EXIT_FAILURE;
    }
    /* DOP853 at a tolerance of 3e-14 gives this. */
    return expect("largest radius in two periods at 20 kHz", early[0], 9.13597203, 1e-6);
}
