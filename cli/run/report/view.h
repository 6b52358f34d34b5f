/* Orthographic cameras round a scene. */
#ifndef FLM_CLI_RUN_REPORT_VIEW_H
#define FLM_CLI_RUN_REPORT_VIEW_H

#include "cli/run/report/scene.h"

enum { CLI_MAX_VIEWS = 6 };

typedef struct {
    const char *caption;
    double axes[3][3]; /* right, up, and towards the eye */
    double centre[2];  /* of the picture, along the first two, in mm */
    double scale;      /* pixels a millimetre */
    int width, height;
    bool cut; /* leaves out what lies before the scene's section */
} cli_view;

/* One view of a flat scene, or else views from all sides at one scale, the most telling first.
 * Returns their number. */
int cli_views_choose(const cli_scene *scene, cli_view views[CLI_MAX_VIEWS]);

#endif
