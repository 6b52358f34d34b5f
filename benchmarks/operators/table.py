"""Times linear and bilinear forms on the CPU and on a GPU, and prints one Markdown table."""

import argparse
import itertools
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

SIZES = {"linear-form": [12, 25, 50, 100], "laplace-p1": [16, 32, 64], "laplace-q1": [32, 64, 128]}
STRATEGIES = ["auto", "atomic", "reproducible", "elements"]
TOLERANCES = {"double": 1e-8, "single": 1e-4}


class Failure(Exception):
    pass


def call(*command: object) -> list[dict[str, Any]]:
    """The lines of JSON that a command prints."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise Failure(done.stderr.strip() or f"exit status {done.returncode}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def compare(
    options: argparse.Namespace, form: str, size: int, strategy: str, precision: str
) -> bool:
    """Prints a line of the table, and tells whether every run worked and all of them agree."""
    command = [options.bench, form, "--json", "--size", size, "--precision", precision]
    command += ["--seconds", options.seconds] + ["--variant", strategy] * (strategy != "auto")
    command += ["--threads", options.threads] * bool(options.threads)
    cells, results = [form, str(size), strategy, precision], []
    for device in options.devices:
        try:
            results += call(*command, "--device", device)
            cells.append(f"{results[-1]['rate'] / 1e6:.4g}")
        except Failure as failure:
            print(f"{' '.join(cells[:4])} on {device}: {failure}", file=sys.stderr)
            cells.append("failed")
    good = len(results) == len(options.devices) and all(
        math.isclose(result["check"], results[0]["check"], rel_tol=TOLERANCES[precision])
        for result in results
    )
    if len(options.devices) > 1:
        cells.append(f"{results[-1]['rate'] / results[0]['rate']:.3g}" if good else "")
    checks = [f"{result['check']:.10g}" for result in results]
    cells.append(checks[0] if good else " against ".join(checks))
    print("|", " | ".join(cells), "|", flush=True)
    return good


def parse() -> argparse.Namespace:
    built = Path(__file__).resolve().parents[2] / "build/bin/fulmen-bench"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=built, help="the path of fulmen-bench")
    parser.add_argument("--devices", nargs="+", default=["cpu", "cuda"])
    parser.add_argument("--forms", nargs="+", default=list(SIZES), help="rows of fulmen-bench")
    parser.add_argument("--sizes", nargs="+", type=int, help="boxes along an edge")
    parser.add_argument("--strategies", nargs="+", default=STRATEGIES, help="auto, or variants")
    parser.add_argument("--precisions", nargs="+", default=list(TOLERANCES), choices=TOLERANCES)
    parser.add_argument("--threads", type=int, help="of the CPU; default: all cores")
    parser.add_argument("--seconds", type=float, default=0.3, help="of repeats for each figure")
    return parser.parse_args()


def main() -> int:
    options = parse()
    rows = {row["name"]: row for row in call(options.bench, "--list")}
    for form in options.forms:
        if form not in rows:
            raise Failure(f"unknown form {form}; fulmen-bench has {', '.join(rows)}")
    for strategy in set(options.strategies) - set(STRATEGIES):
        if not any(strategy in rows[form]["variants"] for form in options.forms):
            raise Failure(f"none of the forms has the variant {strategy}")
    for device in options.devices:  # one message for a missing GPU, not one in every line
        call(options.bench, "linear-form", "--json", "--once", "--size", 8, "--device", device)

    columns = ["form", "size", "strategy", "precision"]
    columns += [f"{device}, million cells/s" for device in options.devices]
    columns += ["speed-up"] * (len(options.devices) > 1) + ["check"]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    good = [
        compare(options, form, *case)
        for form in options.forms
        for case in itertools.product(
            options.sizes or SIZES.get(form, [8, 16, 32]),
            [s for s in options.strategies if s in ["auto", *rows[form]["variants"]]],
            options.precisions,
        )
    ]
    return 0 if all(good) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as error:
        sys.exit(str(error))
