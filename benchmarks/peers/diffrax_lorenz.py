"""The Lorenz rows of fulmen-bench, by diffrax's Tsit5 under jit and vmap, on JAX's default device.

    pip install diffrax "jax[cuda12]"
    python diffrax_lorenz.py ROW [--size N] [--precision double|single] [--seconds S]

Prints one line of JSON. `setup_seconds` is the first call, which compiles. The check is the
largest error of 64 of the trajectories, against Dopri8 at a tight tolerance in double precision.
"""

import argparse
import json
import statistics
import time
from functools import partial
from typing import Any

import diffrax
import jax
import jax.numpy as jnp
import numpy as np

SAMPLES = 64


def rates(_time: Any, u: Any, rho: Any) -> Any:
    x, y, z = u
    return 10 * (y - x), rho * x - y - x * z, x * y - 8 / 3 * z


def solve(solver: Any, tolerance: float, rho: Any) -> Any:
    """The state at t = 1. A tolerance of 0 asks for fixed steps."""
    adaptive = diffrax.PIDController(rtol=tolerance, atol=tolerance)
    zero = jnp.zeros((), rho.dtype)
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(rates),
        solver,
        t0=0.0,
        t1=1.0,
        dt0=0.001,
        y0=(zero + 1, zero, zero),
        args=rho,
        stepsize_controller=adaptive if tolerance else diffrax.ConstantStepSize(),
        adjoint=diffrax.ForwardMode(),  # a plain loop, with no checkpoints for gradients
    )
    return jnp.concatenate(solution.ys)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row", choices=["lorenz-fixed", "lorenz-adaptive"])
    parser.add_argument("--size", type=int)
    parser.add_argument("--precision", choices=["double", "single"], default="double")
    parser.add_argument("--seconds", type=float, default=1)
    arguments = parser.parse_args()
    jax.config.update("jax_enable_x64", arguments.precision == "double")
    size = arguments.size or (2**16 if jax.default_backend() == "cpu" else 2**23)

    tolerance = 1e-6 if arguments.row == "lorenz-adaptive" else 0
    sweep = jax.jit(jax.vmap(partial(solve, diffrax.Tsit5(), tolerance)))
    rho = np.linspace(0, 21, size)
    on_device = jnp.asarray(rho)
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < arguments.seconds:
        start = time.perf_counter()
        ends = sweep(on_device).block_until_ready()
        times.append(time.perf_counter() - start)

    sample = np.arange(SAMPLES) * (size - 1) // (SAMPLES - 1)
    found = np.asarray(ends)[sample]
    jax.config.update("jax_enable_x64", True)
    exact = jax.vmap(partial(solve, diffrax.Dopri8(), 1e-14))(jnp.asarray(rho[sample]))
    result = {
        "name": arguments.row,
        "peer": "diffrax",
        "device": jax.default_backend(),
        "rate": size / statistics.median(times[1:]),
        "check": float(np.abs(found - np.asarray(exact)).max()),
        "setup_seconds": times[0],
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
