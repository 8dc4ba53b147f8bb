"""A damaged zip archive gives a message and never a traceback, whichever reader opens it."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, write
from scipy import sparse

from rebalance.core.errors import RebalanceError
from rebalance.data.corpus import Corpus
from rebalance.data.readers import read_table
from rebalance.data.source import ReadOptions
from rebalance.model.model_file import load_model

LOCAL_HEADER, DIRECTORY_ENTRY = 30, 46  # their bytes before the member's name

# NumPy leaves its file open when zipfile refuses it.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


def header_bytes(data):
    """Every byte of the first member's two headers, and of the end record. Other members have the same fields."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        directory, name = archive.start_dir, len(archive.namelist()[0])
    extra = int.from_bytes(data[LOCAL_HEADER - 2 : LOCAL_HEADER], "little")
    return [
        *range(LOCAL_HEADER + name + extra),
        *range(directory, directory + DIRECTORY_ENTRY + name),
        *range(data.rindex(b"PK\x05\x06"), len(data)),
    ]


def refusals(path, read, positions):
    """Flip each bit of those bytes in turn, and count the files that are refused. Any other exception escapes."""
    data, count = path.read_bytes(), 0
    for position in positions:
        for bit in range(8):
            write(path, data[:position] + bytes([data[position] ^ 1 << bit]) + data[position + 1 :])
            try:
                read(path)
            except RebalanceError:
                count += 1
    return count


def table(path):
    return read_table(path, ReadOptions())


def model_file():
    return write("m.rbm", (ROOT / "tests/fixtures/models-2/linear.rbm").read_bytes()), load_model


def npz_file():
    np.savez_compressed("d.npz", X=np.eye(3), y=[0, 1, 0])
    return Path("d.npz"), table


def corpus_file():
    Corpus(sparse.csr_matrix(np.eye(3)), ("a",), np.ones((3, 1), bool)).save(Path("c.npz"))
    return Path("c.npz"), Corpus.load


def workbook():
    pd.DataFrame({"x": [1, 2], "y": [0, 1]}).to_excel("whole.xlsx", index=False)
    # The first member is the one to be damaged, so it must be one that is always read.
    with zipfile.ZipFile("whole.xlsx") as whole, zipfile.ZipFile("d.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in sorted(whole.namelist(), key=lambda name: name != "[Content_Types].xml"):
            archive.writestr(name, whole.read(name))
    return Path("d.xlsx"), table


@pytest.mark.parametrize("make", [model_file, npz_file, corpus_file, workbook])
def test_no_flipped_header_bit_gives_a_traceback(make):
    path, read = make()
    assert refusals(path, read, header_bytes(path.read_bytes())) > 100


@pytest.mark.filterwarnings("ignore")
def test_no_flipped_bit_in_an_arrays_own_header_gives_a_traceback():
    np.savez("d.npz", X=np.ones((100, 10)), y=np.arange(100) % 2)  # too long for zipfile to check in its first read
    start = Path("d.npz").read_bytes().index(b"\x93NUMPY")
    assert refusals(Path("d.npz"), table, range(start, start + 80)) > 300
