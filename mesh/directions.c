#include "mesh/directions.h"

#include "mesh/geometry.h"
#include "src/core/memory.h"
#include "src/core/text.h"

#include <strings.h>

const char *flm_direction_name(const flm_grid_field *field) {
    static const char *const names[][9] = {
        {"fibre", "fiber", "fibers", "fibres", "f0", "fiber_direction", "fibre_direction",
         "FiberOrientation"},
        {"sheet", "sheets", "s0", "sheet_direction"},
        {"normal", "sheet_normal", "sheet-normal", "SheetNormal", "n0"}};
    for (int k = 0; k < FLM_LENGTH(names) && field->components == 3; k++)
        for (const char *const *name = names[k]; *name; name++)
            if (!strcasecmp_l(field->name, *name, flm_c_locale())) return names[k][0];
    return NULL;
}

bool flm_field_has_directions(const flm_grid_field *field) {
    return flm_direction_name(field) ||
           (field->components % 3 == 0 && !strncasecmp_l(field->name, "fib", 3, flm_c_locale()));
}

static void mean_direction(const double *values, int64_t stride, int count, const int32_t *nodes,
                           double mean[3]) {
    double length = 0;
    for (int k = 0; k < count; k++) {
        const double *vector = values + stride * nodes[k];
        const double sign = flm_dot3(mean, vector) < 0 ? -1 : 1;
        for (int i = 0; i < 3; i++) mean[i] += sign * vector[i];
        length += flm_norm3(vector) / count;
    }
    const double sum = flm_norm3(mean);
    for (int i = 0; i < 3 && sum > 0; i++) mean[i] *= length / sum;
}

void flm_field_mean(const flm_grid_field *field, bool directions, int count, const int32_t *nodes,
                    double *mean) {
    const int64_t components = field->components;
    for (int i = 0; i < components; i++) {
        mean[i] = 0;
        for (int k = 0; k < count && !directions; k++)
            mean[i] += field->values[components * nodes[k] + i] / count;
    }
    for (int i = 0; directions && i + 3 <= components; i += 3)
        mean_direction(field->values + i, components, count, nodes, mean + i);
}
