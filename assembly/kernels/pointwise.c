/* One quadrature point of a batch: from the jets to f and g on the reference cell. */

FLM_INLINE void flm_give_input(const flm_function *u, const flm_batch *batch, int q,
                               flm_pack *inputs) {
    const flm_scratch *scratch = batch->scratch;
    FLM_UNROLLED (c, 0, u->components) {
        flm_pack *input = &inputs[u->first_component + c];
        if (u->reading == FLM_READ_UNIFORM)
            *input = flm_spread(batch->args->inputs[u->source][c]);
        else if (u->reading == FLM_READ_CELL)
            *input = scratch->inputs[u->first + c];
        else
            *input = scratch->input_values[(u->first_component + c) * FLM_POINTS + q];
    }
}

FLM_INLINE void flm_give_jets(const flm_geometry *map, int q, flm_slots slots, const flm_pack *jets,
                              flm_pack in_space[][4]) {
    if (slots.first >= slots.end) return;
    FLM_EACH_COMPONENT (c, FLM_CELL_COMPONENTS)
        flm_push_forward(map, slots, &jets[flm_jet_index(slots, c * FLM_POINTS + q, slots.first)],
                         in_space[c]);
}

FLM_INLINE int64_t flm_history_index(const flm_batch *batch, int lane, int q) {
    const flm_cell_arguments *args = batch->args;
    const int64_t item = batch->first + lane < args->count ? batch->first + lane : args->count - 1;
    const int64_t owner =
        FLM_ON_FACETS ? args->members[item] : args->grid_cells[batch->places[lane]];
    return owner * args->history_stride + q * FLM_CELL_HISTORY;
}

FLM_INLINE void flm_give_point(const flm_batch *batch, const flm_geometry *map, int q,
                               flm_exchange *io) {
    const flm_cell_arguments *args = batch->args;
    const flm_scratch *scratch = batch->scratch;
    FLM_UNROLLED (i, 0, 3) {
        if (FLM_USES_NORMAL) io->normal[i] = map->normal[i];
        if (FLM_USES_X) io->x[i] = flm_spread(flm_value(args->origin[i]));
        if (FLM_USES_X && i < FLM_AXES) io->x[i] += scratch->positions[i * FLM_POINTS + q];
    }
    FLM_EACH_INPUT(flm_give_input, batch, q, io->inputs);
    flm_give_jets(map, q, flm_state_slots, scratch->state_jets, io->state);
    flm_give_jets(map, q, flm_operand_slots, scratch->operand_jets, io->operand);
    if (FLM_CELL_HISTORY)
        FLM_FOR_LANES (lane, FLM_PACK)
            FLM_UNROLLED (k, 0, FLM_CELL_HISTORY)
                FLM_LANE(io->old_history[k], lane) =
                    args->old_history[flm_history_index(batch, lane, q) + k];
}

FLM_INLINE void flm_clear_sums(flm_exchange *io) {
    io->integrand = FLM_EMPTY_SUM;
    FLM_EACH_COMPONENT (c, FLM_CELL_COMPONENTS)
        FLM_UNROLLED (i, 0, 1 + FLM_AXES) {
            if (flm_kept(flm_vector_slots, i)) io->f[c][i] = FLM_EMPTY_SUM;
            FLM_EACH_COMPONENT (d, FLM_PARTNERS)
                FLM_UNROLLED (j, 0, 1 + FLM_AXES)
                    if (flm_blocks_pair(FLM_PAIRS, i, j)) io->g[c][d][i][j] = FLM_EMPTY_SUM;
        }
}

/* weights[n] is the factor of a slot, or of a pair of slots, with n derivatives. */
FLM_INLINE void flm_take_block(const flm_batch *batch, const flm_geometry *map,
                               const flm_pack weights[3], const flm_pack g[4][4], int c, int d,
                               int q) {
    const bool mirrored = FLM_SYMMETRIC && FLM_FEW_COMPONENTS && c == d;
    FLM_UNROLLED (s, 0, FLM_JET) {
        flm_pack half[4];
        FLM_UNROLLED (i, 0, 1 + FLM_AXES)
            if (flm_blocks_pair(FLM_PAIRS, i, s)) half[i] = flm_pull_back(map, g[i], s);
        FLM_UNROLLED (r, 0, FLM_JET) {
            if (!flm_blocks_pair(FLM_PAIRS, r, s) || (mirrored && r > s)) continue;
            const flm_pack value = weights[(r > 0) + (s > 0)] * flm_pull_back(map, half, r);
            *flm_g(batch, c, d, q, r, s) = value;
            if (mirrored) *flm_g(batch, c, d, q, s, r) = value;
        }
    }
}

/* Returns the point's share of the integral. */
FLM_INLINE flm_pack flm_work_at_point(const flm_batch *batch, const flm_geometry *map, int q) {
    const flm_cell_arguments *args = batch->args;
    flm_exchange io;
    flm_give_point(batch, map, q, &io);
    if (FLM_TERMS > 1) flm_clear_sums(&io);
    FLM_EACH_CELL (lane) flm_call_terms(args, &io, lane);

    if (FLM_CELL_HISTORY && FLM_PRODUCT == FLM_MAKE_RESIDUAL && batch->home)
        FLM_FOR_LANES (lane, batch->count)
            FLM_UNROLLED (k, 0, FLM_CELL_HISTORY)
                args->history[flm_history_index(batch, lane, q) + k] =
                    FLM_LANE(io.history[k], lane);

    flm_pack weights[3];
    weights[0] =
        flm_tabulated(batch, q) * (FLM_TERMS == 1 ? flm_value(args->factors[0]) : 1) * map->measure;
    weights[1] = weights[0] * map->reciprocal;
    weights[2] = weights[1] * map->reciprocal;
    const real sign = FLM_PRODUCT == FLM_MAKE_RESIDUAL ? flm_value(args->sign) : 1;
    FLM_EACH_COMPONENT (c, FLM_CELL_COMPONENTS) {
        FLM_UNROLLED (r, flm_vector_slots.first, flm_vector_slots.end)
            batch->scratch->f[flm_jet_index(flm_vector_slots, c * FLM_POINTS + q, r)] =
                sign * weights[r > 0] * flm_pull_back(map, io.f[c], r);
        FLM_EACH_COMPONENT (k, FLM_PARTNERS) {
            const int d = FLM_COMPONENTWISE ? c : k;
            if (FLM_PAIRS && flm_block_computed(c, d))
                flm_take_block(batch, map, weights, io.g[c][k], c, d, q);
        }
    }
    return FLM_PRODUCT == FLM_MAKE_INTEGRAL ? weights[0] * io.integrand : flm_spread(0);
}
