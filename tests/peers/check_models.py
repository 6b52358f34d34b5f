"""Checks Fulmen's cell models against Myokit and SciPy: check_models.py BUILD/bin

- Myokit loads each built-in .mmt file, and each variant in it, and agrees on the initial rates.
- The small models give the action potentials of their papers' equations, solved by SciPy.
- With FULMEN_TEST_DATA, Fulmen reads what Myokit exports from the published CellML files.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import myokit
import myokit.formats.python
import numpy as np
from scipy.integrate import solve_ivp

MODELS = Path(__file__).resolve().parents[2] / "ode" / "models"
FULMEN = str(Path(sys.argv[1]) / "fulmen")


def cell(*arguments: str) -> Any:
    command = [FULMEN, "cell", *arguments, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def require(condition: bool, failure: str) -> None:
    if not condition:
        sys.exit(failure)


def compare_rates(source: str, rates: dict[str, float]) -> None:
    ours = {state["name"]: state["rate"] for state in cell(source, "--list")["states"]}
    require(ours.keys() == rates.keys(), f"{source}: the states differ: {ours.keys() ^ rates}")
    for name, rate in rates.items():
        close = math.isclose(ours[name], rate, rel_tol=1e-9, abs_tol=1e-13)
        require(close, f"{source}: the rate of {name} is {ours[name]}, and {rate} in Myokit")


def key_of(lhs: Any) -> str:
    return str(lhs.var().qname()) + (" rate" if lhs.is_derivative() else "")


def myokit_rates(model: Any, pace: float = 0) -> dict[str, float]:
    """By the NumPy code that Myokit writes: its evaluator refuses 1/0 and underflow."""
    values = {state.qname(): state.initial_value(True) for state in model.states()}
    if (paced := model.binding("pace")) is not None:
        values[paced.qname()] = pace
    writer = myokit.formats.python.NumPyExpressionWriter()
    writer.set_lhs_function(lambda lhs: f"numpy.float64(values['{key_of(lhs)}'])")
    with np.errstate(all="ignore"):
        for equations in model.solvable_order().values():
            for lhs, rhs in equations:
                value = eval(writer.ex(rhs), {"numpy": np, "values": values})
                values.setdefault(key_of(lhs), value)
    return {state.qname(): float(values[key_of(state.lhs())]) for state in model.states()}


def variants(model: Any) -> Iterator[tuple[str, Any]]:
    yield model.name(), model
    for key, block in model.meta.items():
        if not key.startswith("variant:"):
            continue
        variant = model.clone()
        for name, value in (line.split("=") for line in block.splitlines() if "=" in line):
            variable = variant.get(name.strip())
            (variable.set_initial_value if variable.is_state() else variable.set_rhs)(float(value))
        yield block.splitlines()[0].removeprefix("name:").strip(), variant


def check_built_in_rates() -> None:
    for path in sorted(MODELS.glob("*.mmt")):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            model, protocol, _ = myokit.load(str(path))
        model.validate()
        require(not model.warnings(), f"{path.name}: {model.warnings()}")
        for name, variant in variants(model):
            compare_rates(name, myokit_rates(variant, myokit.PacingSystem(protocol).pace()))
            print(f"{name}: Myokit loads it and agrees")


def fitzhugh_nagumo(u: float, w: float) -> tuple[float, float]:
    return u * (1 - u) * (u - 0.1) - w, 0.01 * (0.5 * u - w)


def aliev_panfilov(u: float, v: float) -> tuple[float, float]:
    du = -8 * u * (u - 0.15) * (u - 1) - u * v
    dv = (0.002 + 0.2 * v / (u + 0.3)) * (-v - 8 * u * (u - 0.15 - 1))
    return du / 12.9, dv / 12.9


def mitchell_schaeffer(v: float, h: float) -> tuple[float, float]:
    return h * v * v * (1 - v) / 0.3 - v / 6, (1 - h) / 120 if v < 0.13 else -h / 150


def action_potential(
    rates: Callable[[float, float], tuple[float, float]], gate: float
) -> tuple[float, float]:
    """The peak in mV and APD90 after 50 mV in 1 ms, for V = 100 u - 80."""
    accuracy = {"method": "LSODA", "rtol": 1e-11, "atol": 1e-13, "dense_output": True}
    pulse = solve_ivp(lambda _, y: np.add(rates(*y), (0.5, 0)), (0, 1), (0, gate), **accuracy)
    rest = solve_ivp(lambda _, y: rates(*y), (1, 600), pulse.y[:, -1], **accuracy)
    times = np.arange(0, 600, 0.001)
    u = np.concatenate([pulse.sol(times[:1000])[0], rest.sol(times[1000:])[0]])
    top = u.argmax()
    up = times[np.argmax(u > 0.5 * u[top])]
    down = times[top + np.argmax(u[top:] < 0.1 * u[top])]
    return 100 * u[top] - 80, down - up


def check_small_models() -> None:
    for rates, gate in (fitzhugh_nagumo, 0), (aliev_panfilov, 0), (mitchell_schaeffer, 1):
        name = rates.__name__.replace("_", "-")
        peak, apd = action_potential(rates, gate)
        ours = cell(name)
        print(f"{name}: peak {ours['v_peak_mV']:.3f} mV, and {peak:.3f} by SciPy;", end=" ")
        print(f"APD90 {ours['apd90_ms']:.3f} ms, and {apd:.3f}")
        close = abs(ours["v_peak_mV"] - peak) < 0.02 and abs(ours["apd90_ms"] - apd) < 0.02
        require(close, f"{name} differs from its equations")


def check_exports(published: Path, folder: Path) -> None:
    for path in sorted(published.glob("*.cellml")):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model = myokit.formats.importer("cellml").model(str(path))
            exports = [str(folder / f"{path.stem}.mmt")]
            myokit.save_model(exports[0], model)
            for version in "1.0", "1.1", "2.0":
                exports.append(str(folder / f"{path.stem}-{version}.cellml"))
                myokit.formats.exporter("cellml").model(exports[-1], model, version=version)
            rates = myokit_rates(model)
        original = cell(str(path), "--list")
        for export in exports:
            compare_rates(export, rates)
            ours = cell(export, "--list")
            for key in "voltage", "stimulus", "time_unit_ms", "voltage_unit_mV":
                require(ours[key] == original[key], f"{export}: {key} is {ours[key]}")
        print(f"{path.name}: its exports as .mmt and as CellML 1.0, 1.1 and 2.0 agree")


def main() -> None:
    check_built_in_rates()
    check_small_models()
    if data := os.environ.get("FULMEN_TEST_DATA"):
        with tempfile.TemporaryDirectory() as folder:
            check_exports(Path(data) / "cellml", Path(folder))
    else:
        print("skipped the published CellML files: FULMEN_TEST_DATA is not set")


if __name__ == "__main__":
    main()
