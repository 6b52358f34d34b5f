/* Writing rows of numbers as text. */
#include "mesh/formats/formats.h"

#include "src/core/number.h"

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
    for (int i = 0; i < count; i++) {
        char digits[32];
        double read = 0;
        int length = flm_format(digits, sizeof digits, "%.15g", values[i]);
        if (!flm_parse_real(digits, &read) || read != values[i])
            length = flm_format(digits, sizeof digits, "%.17g", values[i]);
        digits[length] = i + 1 < count ? ' ' : '\n';
        flm_output_write(output, digits, length + 1);
    }
}

int32_t flm_set_number(const flm_grid_set *set, int32_t otherwise) {
    int64_t number;
    const char *end = flm_parse_integer(set->name, &number);
    return end && !*end && number >= -INT32_MAX && number <= INT32_MAX ? (int32_t)number
                                                                       : otherwise;
}
