#include "mesh/files.h"
#include "mesh/statistics.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static const char separator[] = "\n@@\n";

static void use_grid(flm_grid *grid) {
    flm_grid_statistics statistics;
    flm_grid *refined = NULL;
    if (flm_grid_measure(grid, &statistics)) abort();
    if (grid->cell_count < 100) flm_grid_refine(grid, 1, &refined);
    flm_grid_destroy(refined);
}

int fuzz_mesh(const char *const *names, const uint8_t *data, size_t size) {
    const uint8_t *end = data + size;
    char *paths[8] = {0};
    int count = 0;
    for (; names[count]; count++) {
        const uint8_t *cut = data && names[count + 1]
                                 ? memmem(data, end - data, separator, strlen(separator))
                                 : NULL;
        paths[count] = strdup(fuzz_write(names[count], data, data ? (cut ? cut : end) - data : 0));
        data = cut ? cut + strlen(separator) : NULL;
    }
    flm_grid *grid;
    if (!flm_grid_read(paths[0], NULL, &grid)) {
        for (int i = 1; i < count; i++) /* each refuses the files that are not its own */
            if (flm_grid_read_set(grid, paths[i], names[i]) && strstr(names[i], ".dat"))
                flm_grid_read_field(grid, paths[i], NULL, names[i], NULL);
        use_grid(grid);
    }
    flm_grid_destroy(grid);
    while (count--) free(paths[count]);
    return 0;
}
