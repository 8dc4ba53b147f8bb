import numpy as np
import pandas as pd
import pytest

FILLER = [first + second for first in "bcdfghklmnprstvz" for second in ("alor", "emix", "itun", "osap", "ugev", "ynth")]
TOPIC = ["aspirin", "stroke", "prevention", "platelet", "clot"]


def simulated_references(records=200, positives=20, seed=0):
    random = np.random.default_rng(seed)
    included = random.permutation(records) < positives
    texts = [[*random.choice(FILLER, 30), *random.choice(TOPIC if yes else FILLER, 5)] for yes in included]
    titles, abstracts = ([" ".join(text[part]) for text in texts] for part in (slice(-8, None), slice(None)))
    return pd.DataFrame({"title": titles, "abstract": abstracts, "included": included})


@pytest.fixture
def included():
    """Writes 200 simulated references to papers.csv, and gives the true label of each by its row."""
    table = simulated_references()
    table.loc[::7, "title"] += ' à la Müller, "quoted"; 心'
    table.drop(columns="included").to_csv("papers.csv", index=False)
    return dict(enumerate(np.where(table.included, "yes", "no").tolist(), 1))
