"""Counts what the CUDA kernels do on a simulated GPU, and fails if one is past its bound.

    python3 benchmarks/gpu_counts.py SIMULATOR

The simulator runs a command's PTX on the CPU, and appends its counts to the file in GPUSIM_REPORT.
These are counts, with ptxas's figures for sm_90. None is a time, or comes from a real card.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from os import environ
from pathlib import Path

from programs import BENCH, BUILD, ROOT, Result, print_header, print_row

Figure = tuple[str, float, float]  # what it is, its value, and the most that it may be


def count(*command: str) -> tuple[list[Result], Result]:
    """The counts of each kernel, and the totals."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"GPUSIM_REPORT": "report", "FULMEN_DEVICE": "cuda"}
        subprocess.run([sys.argv[1], *command], env={**environ, **settings}, cwd=folder, check=True, capture_output=True)
        *kernels, total = map(json.loads, Path(folder, "report").read_text().splitlines())
    return kernels, total


def main_kernel(row: str, size: int, *options: str) -> Result:
    kernels, _ = count(BENCH, row, "--once", f"--size={size}", *options)
    return max(kernels, key=lambda k: k["inst_fp64"] + k["inst_fp32"])
