"""VTK's own readers open every mesh and frame file that `fulmen run` writes, and find what it says.

usage: check_outputs.py BIN_FOLDER
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

CASE = """
mesh: {box: {size: [2], cells: [10]}}
tissue: [{cell_model: mitchell-schaeffer, conductivity: 0.2}]
stimuli: [{box: [[0, 0, 0], [0.7, 9, 9]], duration: 1, amplitude: 100}]
time: {end: 3, step: 0.05}
solver: {mass: lumped, diffusion: explicit}
output:
  every: 1
  states: [V, inward.h]
  igb: true
  probes: {'<a & "b">, é': [0, 0, 0]}
"""

# A unit cube, half a cube beside it, and a line from their corner, in Gmsh's format.
MIXED = """$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n11
1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n5 0 0 1\n6 1 0 1\n7 1 1 1\n8 0 1 1\n9 2 0 0\n10 2 0 1\n11 3 0 0
$EndNodes\n$Elements\n3
1 5 2 1 1 1 2 3 4 5 6 7 8\n2 6 2 1 1 2 9 3 6 10 7\n3 1 2 2 2 9 11
$EndElements
"""

# The mesh, and the summed lengths, areas and volumes of its cells.
MESHES = [
    ("{box: {size: [2], cells: [10]}}", (2, 0, 0)),
    ("{box: {size: [2, 1], cells: [10, 4], shape: triangle}}", (0, 2, 0)),
    ("{box: {size: [2, 1], cells: [10, 4]}}", (0, 2, 0)),
    ("{box: {size: [2, 1, 1.5], cells: [10, 3, 4], shape: tetrahedron}}", (0, 0, 3)),
    ("{box: {size: [2, 1, 1.5], cells: [10, 3, 4]}}", (0, 0, 3)),
    ("{file: mixed.msh, refine: 2}", (1, 0, 1.5)),
]


def array(grid: Any, name: str) -> Any:
    return vtk_to_numpy(grid.GetPointData().GetArray(name))


def check_cells(grid: Any, summary: dict[str, Any], measures: tuple[float, ...]) -> None:
    assert grid.GetNumberOfPoints() == summary["nodes"]
    assert grid.GetNumberOfCells() == summary["cells"]
    sizes = vtkCellSizeFilter()
    sizes.SetInputData(grid)
    sizes.Update()
    cells = sizes.GetOutput().GetCellData()
    found = [vtk_to_numpy(cells.GetArray(name)).sum() for name in ("Length", "Area", "Volume")]
    np.testing.assert_allclose(found, measures, atol=1e-9)


def check_results(out: Path, measures: tuple[float, ...]) -> None:
    summary = json.loads((out / "summary.json").read_text())
    maps_reader = vtkXMLUnstructuredGridReader()
    maps_reader.SetFileName(str(out / "maps.vtu"))
    maps_reader.Update()
    maps = maps_reader.GetOutput()
    check_cells(maps, summary, measures)
    activation = array(maps, "activation")
    np.testing.assert_allclose(activation, np.loadtxt(out / "activation.dat"), rtol=1e-9)
    assert (activation >= 0).sum() == summary["activated_nodes"] > 0
    assert (array(maps, "apd") == -1).all() and (array(maps, "repolarisation") == -1).all()

    with (out / "probes.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["time", *summary["probes"]]
    trace = {float(time): float(voltage) for time, voltage in rows}
    igb = np.fromfile(out / "voltage.igb", np.float32, offset=1024).reshape(4, -1)

    reader = vtkXdmfReader()
    reader.SetFileName(str(out / "voltage.xdmf"))
    reader.UpdateInformation()
    times = reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS())
    assert times == (0, 1, 2, 3)
    for index, time in enumerate(times):
        reader.UpdateTimeStep(time)
        frame = reader.GetOutputDataObject(0)
        frame = frame.GetBlock(0) if frame.IsA("vtkMultiBlockDataSet") else frame
        check_cells(frame, summary, measures)
        np.testing.assert_array_equal(array(frame, "V"), igb[index])
        np.testing.assert_allclose(array(frame, "V")[0], trace[time], atol=1e-4)
        assert 0.97 < array(frame, "inward.h").min() <= 1
    np.testing.assert_allclose(igb[-1], array(maps, "V"), atol=1e-4)


def main() -> None:
    fulmen = Path(sys.argv[1]) / "fulmen"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "case.yaml").write_text(CASE, encoding="utf-8")
        (folder / "mixed.msh").write_text(MIXED)
        for mesh, measures in MESHES:
            command = [str(fulmen), "run", str(folder / "case.yaml"), "--set", f"mesh={mesh}"]
            subprocess.run([*command, "--out", str(folder / "out")], check=True)
            check_results(folder / "out", measures)
    print(f"VTK reads the maps and frames of {len(MESHES)} meshes")


if __name__ == "__main__":
    main()
