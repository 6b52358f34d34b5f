#include "ode/equations/train.h"

flm_expression flm_train_is_on(flm_graph *graph, flm_train train, flm_expression time) {
    flm_expression since = flm_subtract(graph, time, flm_constant(graph, train.start));
    flm_expression on = flm_binary(graph, FLM_OP_LESS_EQUAL, flm_constant(graph, 0), since);
    if (train.period > 0) {
        const flm_expression cycles = flm_unary(
            graph, FLM_OP_FLOOR, flm_divide(graph, since, flm_constant(graph, train.period)));
        since = flm_subtract(graph, since, flm_scale(graph, train.period, cycles));
        if (train.count > 0)
            on = flm_binary(
                graph, FLM_OP_AND, on,
                flm_binary(graph, FLM_OP_LESS, cycles, flm_constant(graph, train.count)));
    }
    return flm_binary(graph, FLM_OP_AND, on,
                      flm_binary(graph, FLM_OP_LESS, since, flm_constant(graph, train.length)));
}
