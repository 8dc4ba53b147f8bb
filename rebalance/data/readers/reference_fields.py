"""What the vendors call the fields of a reference, as tags and as the headers of their tables."""

import re
from collections.abc import Iterable

from rebalance.data.readers.tagged import NBIB, RIS, WOS

# Each column, and the tags that fill it. Of several, the first that a record has does so.
TAGS = {
    RIS: {
        **{"title": "TI T1 CT BT", "abstract": "AB N2", "keywords": "KW", "authors": "AU A1", "year": "PY Y1"},
        **{"doi": "DO DI DOI", "pmid": "PMID PM", "journal": "JF T2 JO JA J2", "volume": "VL", "issue": "IS"},
        **{"pages": "SP", "issn": "SN", "language": "LA", "url": "UR", "publisher": "PB", "type": "TY", "notes": "N1"},
    },
    NBIB: {
        **{"title": "TI BTI TT", "abstract": "AB OAB", "keywords": "OT MH", "authors": "FAU AU CN", "year": "DP"},
        **{"pmid": "PMID", "journal": "JT TA", "volume": "VI", "issue": "IP", "pages": "PG", "issn": "IS"},
        **{"language": "LA", "publisher": "PB", "type": "PT", "author_address": "AD"},
    },
    WOS: {
        **{"title": "TI", "abstract": "AB", "keywords": "DE ID", "authors": "AF AU", "year": "PY", "doi": "DI"},
        **{"pmid": "PM", "journal": "SO", "volume": "VL", "issue": "IS", "pages": "BP", "end_page": "EP"},
        **{"issn": "SN", "language": "LA", "publisher": "PU", "type": "DT PT", "author_address": "C1"},
        "accession_number": "UT",
    },
}
# The headers that stand for each field, as `plain_name` writes them. The likeliest comes first.
HEADERS = {
    "title": ("title", "article title", "document title", "primary title", "paper title", "item title"),
    "abstract": ("abstract", "abstract note", "notes abstract", "abstract text", "abstracts"),
    "keywords": (
        *("keywords", "keyword", "key words", "author keywords", "index keywords", "indexed keywords"),
        *("keywords plus", "manual tags", "automatic tags", "mesh terms", "mesh", "ieee terms"),
    ),
    "authors": ("authors", "author", "author names", "first authors"),
    "year": ("year", "publication year", "published year"),
    "doi": ("doi",),
    "pmid": ("pmid", "pubmed id", "pubmedid"),
    "journal": ("journal", "source title", "publication title", "journal book"),
    "volume": ("volume",),
    "issue": ("issue",),
    "pages": ("pages", "start page", "page start"),
    "end_page": ("end page", "page end"),
    "issn": ("issn",),
    "language": ("language", "language of original document"),
    "url": ("url", "link"),
    "publisher": ("publisher",),
    "type": ("type", "document type", "item type"),
    "notes": ("notes",),
    "author_address": ("author address", "affiliations", "addresses"),
    "accession_number": ("accession number",),
}
SCHOLARLY = ("doi", "pmid", "issn", "journal", "volume", "issue", "pages")
DOI = re.compile(r"10\.\d+(?:\.\d+)*/[^\s]+")
YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d")


def plain_name(header: str) -> str:
    return " ".join(re.split(r"[\W_]+", header.casefold())).strip()


def named_fields(headers: Iterable[str]) -> dict[str, list[str]]:
    """The columns whose headers name a field of a reference, by that field."""
    by_name = {plain_name(header): header for header in reversed(list(headers))}
    is_wos = {"pt", "au", "ti", "so"} <= by_name.keys()  # its tab-delimited export has the tags as headers
    names = {key: tags.lower().split() for key, tags in TAGS[WOS].items()} if is_wos else HEADERS
    return {key: held for key in names if (held := [by_name[name] for name in names[key] if name in by_name])}


def fields_among(headers: Iterable[str]) -> dict[str, list[str]]:
    """The columns of each field, if these are the headers of a list of references. Otherwise nothing.

    Such a list has a title, and either an abstract or two fields that only publications have.
    """
    found = named_fields(headers)
    return found if "title" in found and ("abstract" in found or len(found.keys() & SCHOLARLY) > 1) else {}


def doi_in(text: str) -> str:
    """Without the address or the word that vendors put before it."""
    found = DOI.search(text.replace("%2F", "/").replace("%2f", "/"))
    return found[0].rstrip(".,;") if found else ""


def year_in(text: str) -> str:
    return found[0] if (found := YEAR.search(text)) else ""
