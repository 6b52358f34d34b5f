#include "cli/run/progress.h"

#include "src/core/clock.h"

#include <stdio.h>
#include <unistd.h>

cli_progress cli_progress_start(bool wanted, double time, double end) {
    return (cli_progress){.enabled = wanted && isatty(STDERR_FILENO),
                          .first_time = time,
                          .end = end,
                          .start_seconds = flm_seconds()};
}

void cli_progress_update(cli_progress *progress, double time, double node_steps) {
    if (!progress->enabled) return;
    const double now = flm_seconds(), spent = now - progress->start_seconds;
    if (now < progress->seconds + 0.25 || time <= progress->first_time) return;
    const double share = time < progress->end ? time / progress->end : 1;
    const long left = (long)(spent * (1 - share) * progress->end / (time - progress->first_time));
    fprintf(stderr, "\r%3.0f%%  %.1f of %g ms  %.3g node-steps/s  %ld:%02ld:%02ld left\033[K",
            100 * share, time, progress->end, node_steps / spent, left / 3600, left / 60 % 60,
            left % 60);
    progress->seconds = now;
    progress->shown = true;
}

void cli_progress_clear(cli_progress *progress) {
    if (progress->shown) fputs("\r\033[K", stderr);
    progress->shown = false;
}
