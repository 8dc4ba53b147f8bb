import subprocess
import sys

from helpers import write

# Only click is told that this is Windows, since pathlib would not work here if it believed that.
AS_ON_WINDOWS = """
import os, types, click.core
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
from rebalance.cli import main
main()
"""


def test_a_star_in_an_argument_does_not_become_file_names():
    write("d.csv", "x,y\n" + "".join(f"{row if row % 7 else '*'},{row % 5 == 0}\n" for row in range(1, 41)))
    write("other.txt", "")
    command = [sys.executable, "-c", AS_ON_WINDOWS, "check", "d.csv", "--missing", "*"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "40 rows, 1 columns" in result.stdout
