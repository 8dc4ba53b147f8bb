"""The 27 benchmark sets that Ding collected in 2011, through imbalanced-learn's own loader."""

import tarfile
from http.client import HTTPException
from pathlib import Path
from typing import Any

from rebalance.core.archives import ARCHIVE_FAULTS
from rebalance.core.arrays import canonical_csr
from rebalance.core.errors import RebalanceError, counted, listed
from rebalance.core.files import cache_folder
from rebalance.data.dataset import Dataset
from rebalance.data.downloads import find_local
from rebalance.data.source import Source

PREFIX, EVERY_SET, FOLDER = "imblearn/", "imblearn/*", "zenodo"
DAMAGE = (*ARCHIVE_FAULTS, HTTPException, tarfile.TarError)
# In the loader's order, which numbers their files.
NAMES = (
    *("ecoli", "optical_digits", "satimage", "pen_digits", "abalone", "sick_euthyroid", "spectrometer"),
    *("car_eval_34", "isolet", "us_crime", "yeast_ml8", "scene", "libras_move", "thyroid_sick", "coil_2000"),
    *("arrhythmia", "solar_flare_m0", "oil", "car_eval_4", "wine_quality", "letter_img", "yeast_me2", "webpage"),
    *("ozone_level", "mammography", "protein_homo", "abalone_19"),
)


def _local_file(name: str) -> Path | None:
    return find_local(f"{FOLDER}/x{NAMES.index(name) + 1}data.npz")


def every_set() -> tuple[list[str], str]:
    """What `imblearn/*` stands for, and a warning if that is not all. A partial local copy is taken as it is."""
    absent = [name for name in NAMES if not _local_file(name)]
    if len(absent) in (0, len(NAMES)):
        return [PREFIX + name for name in NAMES], ""
    warning = (
        f"{EVERY_SET} is the {counted(len(NAMES) - len(absent), 'set')} on this machine, without {listed(absent)}. "
        "`rebalance data download imblearn` fetches those."
    )
    return [PREFIX + name for name in NAMES if name not in absent], warning


def load(source: Source) -> Dataset:
    bunch = _fetched(source.name.removeprefix(PREFIX))
    return Dataset(source.name, "positive", canonical_csr(bunch.data), bunch.target == 1)


def _fetched(name: str) -> Any:
    from imblearn.datasets import fetch_datasets

    file = _local_file(name)
    try:
        return fetch_datasets(data_home=str(file.parent.parent if file else cache_folder()), filter_data=(name,))[name]
    except DAMAGE as error:
        if file:
            raise RebalanceError(f"{file} is damaged ({error}). Delete it, and it is downloaded again.") from error
        raise RebalanceError(
            f"Could not download {PREFIX}{name} ({type(error).__name__}). Where there is a connection, call "
            "imblearn.datasets.fetch_datasets(data_home=FOLDER), and then set REBALANCE_DATA to a copy of FOLDER."
        ) from error
