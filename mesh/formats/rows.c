/* Writing rows of numbers as text. */
#include "mesh/formats/formats.h"

void flm_write_integers(flm_output *output, int count, const int32_t *values, int shift) {
    char row[12 * (FLM_MAX_CELL_NODES + 1) + 1], *start = row + sizeof row;
    *--start = '\n';
    while (count--) { /* backwards, and not by printf, which would take most of the time */
        const int64_t value = (int64_t)values[count] + shift;
        int64_t digits = value < 0 ? -value : value;
        do *--start = (char)('0' + digits % 10);
        while (digits /= 10);
        if (value < 0) *--start = '-';
        *--start = ' ';
    }
    flm_output_write(output, start, row + sizeof row - start);
}

void flm_write_reals(flm_output *output, int count, const double *values) {
    flm_text row = {0};
    for (int i = 0; i < count; i++) {
        flm_text_number(&row, values[i]);
        flm_text_add(&row, i + 1 < count ? " " : "\n");
    }
    if (!output->status) output->status = row.status;
    flm_output_write(output, row.data, row.length);
    flm_text_free(&row);
}
