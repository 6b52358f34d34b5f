"""How time and memory grow with the size, and fall with threads and MPI ranks, on the CPU."""

import argparse
import json
import math
import os
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from programs import BUILD, ROOT, Result, bench, print_header, print_row

# Two sizes with about ten times the work, and the power of the size that gives the work.
SIZES = [
    ("laplace-p1", 60, 129, 3),
    ("laplace-q1", 48, 103, 3),
    ("lorenz-adaptive", 1 << 18, 10 << 18, 1),
    ("monodomain-explicit", 80, 180, 3),
    ("monodomain-implicit", 60, 140, 3),
]

FIGURES = ("rate", "setup_seconds", "peak_bytes")

SLAB = [
    str(BUILD / "bin" / "fulmen"),
    "run",
    str(ROOT / "examples" / "cases" / "niederer.yaml"),
    "--device=cpu",
    "--threads=1",
    "--set=mesh.box.shape=tetrahedron",
    "--set=time.step=0.02",
]


def sizes() -> None:
    """Gives each growth for exactly ten times the work, supposing a power law."""
    print_header("row", "sizes", "time", "set-up", "peak memory")
    for row, small, large, power in SIZES:
        turns = [[bench(row, "--size", size) for size in (small, large)] for _ in range(3)]
        before, after = (
            {key: statistics.median(run[key] for run in runs) for key in FIGURES}
            for runs in zip(*turns, strict=True)
        )
        work = (large / small) ** power
        growths = [
            work * before["rate"] / after["rate"],
            after["setup_seconds"] / before["setup_seconds"],
            after["peak_bytes"] / before["peak_bytes"],
        ]
        print_row(
            f"`{row}`", f"{small}, {large}", *(f"{10 ** math.log(g, work):.1f}" for g in growths)
        )


def threads() -> None:
    print_header("row", "one thread", "two", "ratio")
    for row in ("laplace-p1", "lorenz-adaptive", "monodomain-explicit"):
        turns = [[bench(row, "--threads", count)["rate"] for count in (1, 2)] for _ in range(5)]
        one, two = (statistics.median(rates) for rates in zip(*turns, strict=True))
        print_row(f"`{row}`", f"{one:.3g}", f"{two:.3g}", f"{two / one:.2f}")


def launcher(count: int) -> list[str]:
    return ["mpiexec", "--oversubscribe", "-n", str(count)] if count > 1 else []


def simulate(count: int) -> Result:
    with tempfile.TemporaryDirectory() as out:
        subprocess.run([*launcher(count), *SLAB, "--out", out], check=True, capture_output=True)
        summary: Result = json.loads(Path(out, "summary.json").read_text())
    return summary


def ranks() -> None:
    print_header("ranks", "node-steps/s", "ratio")
    turns = [[simulate(count)["node_steps_per_second"] for count in (1, 2)] for _ in range(5)]
    rates = [statistics.median(each) for each in zip(*turns, strict=True)]
    for count, rate in enumerate(rates, 1):
        print_row(count, f"{rate:.3g}", f"{rate / rates[0]:.2f}")


def megabytes(process: int, field: str) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split(field + ":")[1].split()[0]) * 1024 / 1e6


def loop_memory(count: int) -> list[tuple[float, float]]:
    """What each rank holds soon after the time loop starts, and the most that it has held."""
    with tempfile.TemporaryDirectory() as out:
        million = "--set=mesh.box.cells=[264, 92, 40]"
        command = [*launcher(count), *SLAB, million, "--out", out]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as job:
            while not Path(out, "unfinished").exists():
                if job.poll() is not None:
                    raise SystemExit(f"{' '.join(command)} failed")
                time.sleep(0.1)
            time.sleep(3)
            children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
            processes = sorted(map(int, children)) if count > 1 else [job.pid]
            held = [(megabytes(each, "VmRSS"), megabytes(each, "VmHWM")) for each in processes]
            for process in processes:
                os.kill(process, signal.SIGKILL)
    return held


def memory() -> None:
    print_header("process", "in the loop, MB", "share of one process", "peak, MB")
    [(alone, peak)] = loop_memory(1)
    print_row("alone", f"{alone:.0f}", "", f"{peak:.0f}")
    for rank, (held, peak) in enumerate(loop_memory(4)):
        print_row(f"rank {rank} of 4", f"{held:.0f}", f"{held / alone:.0%}", f"{peak:.0f}")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (sizes, threads, ranks, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    studies[parser.parse_args().study]()
