"""The Niederer slab in TorchCor: consistent mass and backward Euler, the peer of both rows.

    python3 -m venv torchcor && torchcor/bin/pip install torchcor
    torchcor/bin/python torchcor_monodomain.py monodomain-implicit [--size N] [--duration MS]

The size is the number of boxes along the slab. The check is the activation time of the far corner,
and null if the run ends before that.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

# Recent releases of PyTorch lack this decorator. It changes nothing for classes that are called
# from Python, as TorchCor's are; their cell step goes through torch.compile.
vars(torch.jit).setdefault("script", lambda definition: definition)

from torchcor.ionic import TenTusscherPanfilov  # noqa: E402
from torchcor.simulator import Monodomain  # noqa: E402

STEP = 0.02
EXTENT = np.array([20.0, 7.0, 3.0])
CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
TETRAHEDRA = [(0, 1, 3, 7), (0, 4, 1, 7), (1, 2, 3, 7), (1, 6, 2, 7), (1, 4, 5, 7), (1, 5, 6, 7)]
# Niederer et al. 2011, under TorchCor's names.
INITIAL_STATE = {
    "V": -85.23,
    "Xr1": 0.00621,
    "Xr2": 0.4712,
    "Xs": 0.0095,
    "M": 0.00172,
    "H": 0.7444,
    "J": 0.7045,
    "d": 3.373e-5,
    "F": 0.7888,
    "F2": 0.9755,
    "FCaSS": 0.9953,
    "S": 0.999998,
    "R": 2.42e-8,
    "Cai": 0.000126,
    "CaSR": 3.64,
    "CaSS": 0.00036,
    "R_": 0.9073,
    "Nai": 8.604,
    "Ki": 136.89,
}


def write_slab(folder: Path, size: int) -> None:
    """The mesh in mm, its fibres and its stimulated nodes, as openCARP's files."""
    boxes = np.maximum(1, np.rint(EXTENT * size / EXTENT[0])).astype(int)
    axes = [np.linspace(0, length, n + 1) for length, n in zip(EXTENT, boxes, strict=True)]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
    numbers = np.arange(len(points)).reshape(boxes + 1)
    nx, ny, nz = boxes
    corners = [numbers[i : i + nx, j : j + ny, k : k + nz].ravel() for i, j, k in CORNERS]
    cells = np.stack(corners, axis=1)[:, TETRAHEDRA].reshape(-1, 4)
    stimulated = np.flatnonzero((points <= 1.5 + 1e-9).all(axis=1))
    np.savetxt(folder / "slab.pts", points, header=str(len(points)), comments="")
    np.savetxt(folder / "slab.elem", cells, "Tt %d %d %d %d 1", header=str(len(cells)), comments="")
    (folder / "slab.lon").write_text("1\n" + "1 0 0\n" * len(cells))
    header = f"{len(stimulated)}\nintra"
    np.savetxt(folder / "slab.vtx", stimulated, "%d", header=header, comments="")


def set_up(folder: Path, duration: float, device: torch.device) -> tuple[Monodomain, torch.Tensor]:
    model = TenTusscherPanfilov(dt=STEP, cell_type="EPI", device=device)
    for name, value in INITIAL_STATE.items():
        setattr(model, f"{name}_init", value)
    tissue = Monodomain([model], T=duration, dt=STEP, device=device)
    tissue.theta = 1.0
    tissue.load_mesh(folder, unit_conversion=1)
    tissue.add_conductivity(None, il=0.1334177, it=0.0176062)
    tissue.add_stimulus(folder / "slab.vtx", start=0, duration=2 - STEP / 2, intensity=35.714)
    tissue.assemble()
    voltage = model.initialize(tissue.n_nodes)
    tissue.cg.initialize(x=voltage, linear_guess=True)
    return tissue, voltage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row", choices=["monodomain-implicit", "monodomain-explicit"])
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--duration", type=float, default=60, help="ms")
    parser.add_argument("--tolerance", type=float, default=1e-6)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    with tempfile.TemporaryDirectory() as folder:
        write_slab(Path(folder), arguments.size)
        start = time.perf_counter()
        tissue, voltage = set_up(Path(folder), arguments.duration, torch.device(arguments.device))
        setup_seconds = time.perf_counter() - start

    steps = round(arguments.duration / STEP)
    warm_up = min(10, steps // 2)  # torch.compile works during the first calls
    activation = None
    before = float(voltage[-1])
    for step in range(steps):
        if step == warm_up:
            start = time.perf_counter()
        voltage = tissue.step(voltage, step * STEP, 0.0, arguments.tolerance, 100)[0]
        after = float(voltage[-1])
        if activation is None and before < 0 <= after:
            activation = (step + before / (before - after)) * STEP
        before = after
    rate = tissue.n_nodes * (steps - warm_up) / (time.perf_counter() - start)
    result = {"name": arguments.row, "peer": "TorchCor", "rate": rate, "check": activation}
    print(json.dumps(result | {"setup_seconds": setup_seconds}))


if __name__ == "__main__":
    main()
