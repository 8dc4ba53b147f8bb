import numpy as np
import pandas as pd
import pytest
from helpers import blobs


@pytest.fixture
def frame():
    x, positive = blobs(30, 170, 2)
    words = np.where(x[:, 0] > 1, "engines failing", "routine visit")
    table = pd.DataFrame(
        {"ref": [f"{i:04}" for i in range(200)], "a": x[:, 0], "b": np.where(x[:, 1] < -1, np.nan, x[:, 1])}
    )
    table = table.assign(
        shop=np.resize(["north", "south", "east"], 200), note=words, y=np.where(positive, "bad", "good")
    )
    table.to_csv("d.csv", index=False)
    return table
