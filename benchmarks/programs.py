"""Finding, installing and running fulmen-bench and its peers."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DRIVERS = ROOT / "benchmarks" / "peers"
BUILD = Path(os.environ.get("FULMEN_BUILD", ROOT / "build"))
PEERS = Path(os.environ.get("FULMEN_PEERS", BUILD / "peers"))
BENCH = str(BUILD / "bin" / "fulmen-bench")

Result = dict[str, Any]

CONDA = {"dolfinx": ["fenics-dolfinx", "mpich"], "mfem": ["mfem"]}
PIP = {"torchcor": ["torchcor"], "diffrax": ["diffrax", "jax[cuda12]"]}
SCRIPTS = {
    "dolfinx": "dolfinx_assembly.py",
    "torchcor": "torchcor_monodomain.py",
    "diffrax": "diffrax_lorenz.py",
}


def install(peer: str) -> None:
    """Puts a peer from conda-forge or PyPI into its own folder of PEERS."""
    prefix = PEERS / peer
    if peer in CONDA:
        tool = shutil.which("micromamba") or shutil.which("conda")
        if not tool:
            sys.exit(f"{peer} comes from conda-forge; install micromamba or conda first")
        command = [tool, "create", "-y", "-p", str(prefix), "-c", "conda-forge", *CONDA[peer]]
    else:
        subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
        command = [str(prefix / "bin" / "pip"), "install", *PIP[peer]]
    subprocess.run(command, check=True)


@cache
def driver(peer: str) -> list[str] | None:
    """The command that runs a peer, which is compiled first if need be; None if it is missing."""
    prefix = PEERS / peer
    if peer == "fulmen":
        return [BENCH, "--json"]
    if (peer in CONDA or peer in PIP) and not prefix.exists():
        return None
    if peer in SCRIPTS:
        path = f"PATH={prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return ["env", path, "python", str(DRIVERS / SCRIPTS[peer])]
    compiler, source, *libraries = {
        "odeint": ["c++", "odeint.cpp", "-std=c++17"],
        "cvode": ["cc", "cvode.c", "-lsundials_cvode", "-lm"],
        "mfem": ["c++", "mfem.cpp", f"-I{prefix}/include", f"-L{prefix}/lib", "-lmfem", "-lmpi"],
    }[peer]
    program = str(BUILD / "bin" / f"peer-{peer}")
    flags = ["-O3", "-march=native", "-DNDEBUG", f"-Wl,-rpath,{prefix}/lib", "-o", program]
    subprocess.run([compiler, str(DRIVERS / source), *flags, *libraries], check=True)
    return [program]


def run(command: Sequence[str], settings: Mapping[str, str] | None = None) -> Result:
    """Runs a benchmark, on one CPU thread unless it is told otherwise, and reads its last line."""
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    environment = {**os.environ, "FULMEN_DEVICE": "cpu", **threads, **(settings or {})}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    result: Result = json.loads(done.stdout.splitlines()[-1])
    return result


def bench(row: str, *options: object) -> Result:
    return run([BENCH, row, "--json", *map(str, options)])


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|" + "---|" * len(titles))
