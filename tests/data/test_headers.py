import numpy as np
import pandas as pd
import pytest
from helpers import load

from rebalance.data import headers


@pytest.mark.parametrize(
    ("fits", "names", "others"),
    [
        (headers.TIME.fits, "orderdate OrderDate shipdate order_day step T", "candidate_id holiday update stepson"),
        (headers.DATE.fits, "createdAt Bestelldatum date1 duedate", "mandate last_update station days"),
        (headers.MEASURE.fits, "age_yr SchoolSize dose", "agent village county"),
        (headers.ID.fits, "patientID patientid order_id ID_client index", "paid valid monkey apnea_index"),
        (headers.SERIAL.fits, "InvoiceNo invoiceno AccountNumber order# Ref.", "casino NO2 number_of_rooms"),
        (headers.TEXT.fits, "Comments jobtitle ShortDescription", "reviewer percentage controller"),
        (headers.names_a_person, "username surname E-Mail phoneNumber subject_id", "subject patients product_name"),
    ],
)
def test_only_whole_words_count(fits, names, others):
    assert [name for name in (*names.split(), *others.split()) if fits(name)] == names.split()


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        *((name, range(1, 12), True) for name in ("subject", "Patient", "participant")),
        ("subject", range(1, 11), False),
        ("patients", range(1, 12), False),
        ("subject", list("abcdefghijkl"), False),
    ],
)
def test_over_ten_numbers_under_a_persons_name_are_ids(name, values, is_id):
    cells = np.repeat(values, 40)
    rows = np.arange(len(cells))
    pd.DataFrame({name: cells, "x": np.sin(rows), "y": rows % 5 == 0}).to_csv("d.csv", index=False)
    assert load("d.csv").ids == (name,) * is_id
    assert (load("d.csv", ignore=name).repeated_ids is not None) == is_id
