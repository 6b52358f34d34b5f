/* A picture of nodal values on a scene, by a z-buffer. */
#ifndef FLM_CLI_RUN_REPORT_RENDER_H
#define FLM_CLI_RUN_REPORT_RENDER_H

#include "cli/run/report/view.h"

typedef struct {
    const double *values; /* of each node; one that is not finite is drawn grey */
    double low, high;
    double contour; /* lines at its multiples; 0 for none */
    bool high_is_red;
} cli_colouring;

enum { CLI_COLOUR_STOPS = 8 };

/* The colour, from 0 to 255, at a share of the way from `low` to `high`. It is linear between
 * CLI_COLOUR_STOPS even stops. */
void cli_colour_at(const cli_colouring *colouring, double share, double rgb[3]);

/* Gives the view's pixels as RGBA, row by row from the top, for free(). */
flm_status cli_render(const cli_scene *scene, const cli_view *view, const cli_colouring *colouring,
                      uint8_t **pixels);

#endif
