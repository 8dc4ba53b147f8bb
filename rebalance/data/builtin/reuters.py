"""Reuters-21578, ModApte documents, from the original SGML to a word-presence matrix."""

import hashlib
import html
import re
import tarfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from rebalance.core.errors import RebalanceError
from rebalance.core.files import cache_folder
from rebalance.data.cells.text import presence_matrix, stem_sets
from rebalance.data.corpus import Corpus
from rebalance.data.downloads import Remote, fetch, find_local

ARCHIVE = Remote(
    "https://archive.ics.uci.edu/ml/machine-learning-databases/reuters21578-mld/reuters21578.tar.gz",
    "3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30",
)
FOLDER = "reuters21578"
MODAPTE_DOCUMENTS = 12_902
RECIPE_VERSION = 1  # part of the cached matrix's name

DOCUMENT = re.compile(r"<REUTERS ([^>]*)>(.*?)</REUTERS>", re.DOTALL)
IN_MODAPTE = re.compile(r'TOPICS="YES" LEWISSPLIT="(?:TRAIN|TEST)"')
TOPICS = re.compile(r"<TOPICS>(.*?)</TOPICS>", re.DOTALL)
TEXT = re.compile(r"<TEXT[^>]*>(.*?)</TEXT>", re.DOTALL)
DATELINE_OR_TAG = re.compile(r"<DATELINE>.*?</DATELINE>|<[^>]*>", re.DOTALL)


def load_corpus() -> Corpus:
    return _corpus_at(find_local(FOLDER) or fetch(ARCHIVE))


@lru_cache(maxsize=1)
def _corpus_at(source: Path) -> Corpus:
    sgml = _read_sgml(source)
    cached = cache_folder() / f"reuters-{RECIPE_VERSION}-{hashlib.sha256(sgml).hexdigest()[:16]}.npz"
    with suppress(RebalanceError):
        return Corpus.load(cached)
    corpus = parse(sgml.decode("latin-1"))
    if corpus.x.shape[0] != MODAPTE_DOCUMENTS:
        raise RebalanceError(
            f"{source} holds {corpus.x.shape[0]:,} ModApte documents, not {MODAPTE_DOCUMENTS:,}. "
            f"Unpack all 22 .sgm files of {ARCHIVE.url} there."
        )
    with suppress(RebalanceError):  # an unwritable cache only costs time
        corpus.save(cached)
    return corpus


def _read_sgml(source: Path) -> bytes:
    if source.is_dir():
        return b"".join(path.read_bytes() for path in sorted(source.glob("reut2-*.sgm")))
    with tarfile.open(source) as archive:
        streams = ((member.name, archive.extractfile(member)) for member in archive)
        parts = {name: stream.read() for name, stream in streams if stream and name.endswith(".sgm")}
    return b"".join(parts[name] for name in sorted(parts))


def parse(sgml: str) -> Corpus:
    """Each ModApte document's topics, and the stems of all its <TEXT> but the dateline."""
    documents = [body for attributes, body in DOCUMENT.findall(sgml) if IN_MODAPTE.search(attributes)]
    texts = (html.unescape(DATELINE_OR_TAG.sub(" ", " ".join(TEXT.findall(body)))) for body in documents)
    topics = [set(re.findall(r"<D>(.*?)</D>", "".join(TOPICS.findall(body)))) for body in documents]
    membership, names = presence_matrix(topics)
    return Corpus(presence_matrix(stem_sets(texts))[0], tuple(names), membership.toarray() > 0)
