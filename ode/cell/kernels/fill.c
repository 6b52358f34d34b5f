#include "ode/cell/kernels/cells.h"

/* A lane to a row. */
FLM_KERNEL(flm_cells_fill_table, flm_cells_arguments) {
    FLM_EACH_PACK (lane) {
        const int first = (int)team.index * FLM_LANES + lane;
        real values[FLM_PACK_WIDTH];
        for (int i = 0; i < FLM_PACK_WIDTH; i++)
            values[i] = (real)(first + i - FLM_TABLE_ROW_OF_0_MV) / (real)FLM_TABLE_ROWS_PER_MV;
        flm_pack column[FLM_CELL_COLUMNS];
        flm_cell_columns(flm_pack_load(values), flm_pack_of(flm_value(args.substep)), column);
        for (int k = 0; k < FLM_CELL_COLUMNS; k++) {
            flm_pack_store(values, column[k]);
            /* Between two infinities, interpolation would give NaN. */
            const real most = FLM_REAL_MAX / 4;
            for (int i = 0; i < FLM_PACK_WIDTH; i++)
                args.table[(first + i) * FLM_CELL_ROW + k] =
                    fabs(values[i]) > most ? copysign(most, values[i]) : values[i];
        }
    }
}
