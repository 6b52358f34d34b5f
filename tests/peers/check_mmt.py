"""Checks that Fulmen reads .mmt text as Myokit does: check_mmt.py BUILD/bin

Both read tests/equations/syntax.mmt, Myokit's own example, and seeded random expressions
without brackets, which show any difference in precedence.
"""

import json
import math
import random
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import myokit

FULMEN = str(Path(sys.argv[1]) / "fulmen")
SYNTAX = Path(__file__).resolve().parents[1] / "equations" / "syntax.mmt"


def compare(path: Path) -> None:
    model = myokit.load_model(str(path))
    command = [FULMEN, "cell", str(path), "--list", "--json"]
    states = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)[
        "states"
    ]
    theirs = zip(
        model.states(), model.initial_values(True), model.evaluate_derivatives(), strict=True
    )
    for ours, (variable, value, rate) in zip(states, theirs, strict=True):
        if not (
            ours["name"] == variable.qname()
            and math.isclose(ours["value"], value, rel_tol=1e-12)
            and math.isclose(ours["rate"], rate, rel_tol=1e-10, abs_tol=1e-13)
        ):
            sys.exit(f"{path.name}: Fulmen has {ours}, and Myokit {variable.eq()} = {rate}")
    print(f"{path.name}: {len(states)} states agree")


def random_expression(source: random.Random) -> str:
    text = ""
    for operator in [*source.choices(["+", "-", "*", "/", "//", "%", "^"], k=4), ""]:
        sign = "" if text.endswith("^ ") or operator == "^" else source.choice(["", "", "-"])
        text += f"{sign}{source.uniform(0.5, 2):.6f} {operator} "
    return text


def main() -> None:
    warnings.simplefilter("ignore")
    compare(SYNTAX)
    compare(Path(myokit.EXAMPLE))
    source = random.Random(1)
    initial = "".join(f"c.x{i} = 0\n" for i in range(500))
    rates = "".join(f"dot(x{i}) = {random_expression(source)}\n" for i in range(500))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "random.mmt"
        path.write_text(f"[[model]]\n{initial}[c]\nt = 0 bind time\n{rates}")
        compare(path)


main()
