"""Free text in any script."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from claims import assert_adds_up, predicted
from helpers import cli, load, read_rows, study, write
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from rebalance.data.cells import text

# The last word of each marks the positives.
LANGUAGES = {
    "russian": "дом город время заказ товар сегодня работа кража",
    "hindi": "आज सामान कल दुकान फोन समय काम चोरी",
    "arabic": "بيت مدينة وقت طلب اليوم عمل سوق سرقة",
    "spanish": "tarde precio tienda llegó hoy dará daba dañó",
    "chinese": "米饭 送餐 下次 很快 今天 一般 味道 变质",
    "thai": "วันนี้ ร้าน อาหาร เวลา งาน บ้าน เมือง ขโมย",
}


def notes(language, rows=300):
    random, (*usual, telling) = np.random.default_rng(0), LANGUAGES[language].split()
    space, y = "" if language in ("chinese", "thai") else " ", np.arange(rows) % 10 == 0
    texts = [space.join([*random.choice(usual, 6), telling if label else usual[0]]) for label in y]
    return pd.DataFrame({"note": texts, "y": y})


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("Se DAÑÓ, a las 3", ["se", "dañó", "las"]),
        (unicodedata.normalize("NFD", "dañó"), ["dañó"]),
        ("Straße STRASSE Ver\u00adsand", ["strasse", "strasse", "versand"]),
        ("पैसे चोरी", ["पैसे", "चोरी"]),
        ("很好吃, \uff4f\uff4b", ["ok", "很", "好", "吃", "很好", "好吃"]),
        ("ที่นี่", ["ที่", "นี่", "ที่นี่"]),
    ],
)
def test_words_keep_their_accents_and_marks(sentence, words):
    assert text.words(sentence) == words


@given(st.text(st.characters(min_codepoint=9, max_codepoint=126)))
def test_ascii_text_gives_the_papers_words_even_beside_another_script(sentence):
    assert text.words(f"{sentence} дом") == [*text.ascii_words(sentence), "дом"]


def test_ngrams_are_those_of_scikit_learn():
    texts = ["Кража в городе, 12:30", "the engine failed"]
    x, terms = text.term_matrix(texts, text.CHARACTERS)
    cut_up = CountVectorizer(analyzer="char_wb", ngram_range=(3, 5)).build_analyzer()
    for row, sentence in zip(x, texts, strict=True):
        assert {terms[column][1:] for column in row.indices if terms[column][0] == text.NGRAM} == set(cut_up(sentence))


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_script_is_found_to_be_text_and_separates_its_classes(language):
    notes(language).to_csv("d.csv", index=False)
    study("dataset: d.csv\nC: 1\nfeatures: {terms: [words, characters]}\nsplits: {repeats: 1}")
    assert {row["terms"]: row["aroc_mean"] for row in read_rows("results/s/summary.csv")} == {
        "words": "1.000000",
        "characters": "1.000000",
    }


@pytest.mark.parametrize("terms", text.TERMS)
@pytest.mark.parametrize("language", ["russian", "hindi", "chinese"])
def test_a_saved_model_reads_the_script_and_its_reasons_are_words(language, terms):
    table, telling = notes(language), LANGUAGES[language].split()[-1]
    table.to_csv("d.csv", index=False)
    cli("fit", write("s.yaml", f"dataset: d.csv\nC: 1\nscale: tfidf\nfeatures: {{terms: {terms}}}"))
    out, _ = predicted(table[:20], "--reasons", 60)
    assert out.prediction.tolist() == table.y[:20].tolist()
    word = out.reason_1[0].split("'")[1]
    assert set(word) & set(telling) if language == "chinese" else word == telling
    assert_adds_up(out, within=1e-6)


def test_adding_characters_to_a_study_keeps_its_fits_on_words():
    notes("russian").to_csv("d.csv", index=False)
    spec = "dataset: d.csv\nC: 1\nsplits: {repeats: 2}\n"
    study(spec)
    before = [row["objective"] for row in read_rows("results/s/runs.csv")]
    assert "2 reused" in study(spec + "features: {terms: [words, characters]}").output
    study(spec + "features: {terms: [words, characters]}", "--overwrite")
    assert [row["objective"] for row in read_rows("results/s/runs.csv") if row["terms"] == "words"] == before


def test_text_that_gives_next_to_no_words_gets_a_warning():
    codes = [f"{row} {row + 1} + {row * 7} = x" for row in range(39)]
    pd.DataFrame({"note": [*codes, "some real words here"], "y": [0, 1] * 20}).to_csv("d.csv", index=False)
    assert any("gives no word in 39 of 40 rows" in warning for warning in load("d.csv").warnings)
