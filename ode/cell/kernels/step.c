/* The step of a team's cells. Follows flm_cell_changes, which gives what a step adds to each state,
 * and FLM_CELL_SLOW_PAIRS(X), which is X(row, state, state) for each row of low parts. */
#include "ode/cell/kernels/cells.h"

#if FLM_SINGLE
/* A slow concentration changes by less than its last bit in a step, so what rounding drops is kept
 * and added to the next change. That low part is a whole number of 2^-14 of the last bit, in 15
 * bits. Two of them share a word, which is then a finite float whatever they are. */
#define FLM_LOW_ROUNDER 0x1.8p23

FLM_INLINE flm_bits flm_add_compensated(flm_pack old, flm_pack change, flm_bits low,
                                        flm_pack *sum) {
    const flm_bits rounder = flm_pack_bits(flm_pack_of(FLM_LOW_ROUNDER));
    const flm_pack units =
        flm_pack_from_bits(rounder + (((low & 0x7FFF) ^ 0x4000) - 0x4000)) - FLM_LOW_ROUNDER;
    change += units * 0x1p-37 * flm_pack_from_bits(flm_pack_bits(old) & 0x7F800000);
    *sum = old + change;
    const flm_pack inverse = flm_pack_from_bits(0x7F000000 - (flm_pack_bits(*sum) & 0x7F800000));
    return flm_pack_bits((change - (*sum - old)) * inverse * 0x1p37 + FLM_LOW_ROUNDER) & 0x7FFF;
}

#define FLM_COMPENSATE(row, a, b)                                                                  \
    {                                                                                              \
        real *address = state + (row)*cells.stride;                                                \
        const flm_bits lows = flm_pack_bits(flm_pack_load(address));                               \
        const flm_bits of_a = flm_add_compensated(u[a], change[a], lows, &next[a]);                \
        const flm_bits of_b = flm_add_compensated(u[b], change[b], lows >> 15, &next[b]);          \
        flm_pack_store(address, flm_pack_from_bits(of_a | of_b << 15));                            \
    }
#endif

FLM_INLINE flm_pack flm_cells_step_pack(flm_cells_arguments cells, int64_t cell, real time,
                                        flm_pack stimulus, flm_pack voltage) {
    real *state = cells.state + cell;
    const flm_pack dt = flm_pack_of(flm_value(cells.substep));
    flm_pack u[FLM_CELL_STATES], change[FLM_CELL_STATES], next[FLM_CELL_STATES];
    flm_pack p[FLM_CELL_PARAMETERS + 1], column[FLM_CELL_ROW + 1];
#if FLM_CELL_COLUMNS
    flm_table_read(cells.table, voltage, dt, column);
#endif
    FLM_UNROLL
    for (int i = 0; i < FLM_CELL_STATES; i++)
        u[i] = i == FLM_CELL_VOLTAGE ? voltage : flm_pack_load(state + i * cells.stride);
    FLM_UNROLL
    for (int i = 0; i < FLM_CELL_PARAMETERS; i++)
        p[i] = flm_pack_load(cells.parameters + i * cells.stride + cell);

    /* There are more rows than a CPU follows by itself. */
    FLM_UNROLL
    for (int i = 0; i < FLM_CELL_STATES; i++)
        if (i != FLM_CELL_VOLTAGE) flm_prefetch(state + i * cells.stride + 2 * FLM_LANES, 1);

    flm_cell_changes(flm_pack_of(time), dt, stimulus, voltage, u, p, column, change);
    FLM_UNROLL
    for (int i = 0; i < FLM_CELL_STATES; i++) next[i] = u[i] + change[i];
    FLM_CELL_SLOW_PAIRS(FLM_COMPENSATE)
    FLM_UNROLL
    for (int i = 0; i < FLM_CELL_STATES; i++)
        if (i != FLM_CELL_VOLTAGE) flm_pack_store(state + i * cells.stride, next[i]);
    return next[FLM_CELL_VOLTAGE];
}

FLM_INLINE void flm_cells_step(flm_cells_arguments cells, int64_t first, real time,
                               const real stimulus[FLM_SLOTS], real voltage[FLM_SLOTS]) {
    FLM_NO_UNROLL
    for (int k = 0; k < (FLM_CELL_SUBSTEPS ? cells.substeps : 1); k++) {
        FLM_EACH_PACK (lane) {
            real *own = &voltage[FLM_SLOT(lane)];
            flm_pack_store(own, flm_cells_step_pack(
                                    cells, first + lane, time + (real)k * flm_value(cells.substep),
                                    flm_pack_load(&stimulus[FLM_SLOT(lane)]), flm_pack_load(own)));
        }
    }
}
