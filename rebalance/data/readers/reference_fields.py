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
    "authors": ("authors", "author", "author s", "author names", "first authors"),
    "year": ("year", "publication year", "published year"),
    "doi": ("doi",),
    "pmid": ("pmid", "pubmed id", "pubmedid"),
    "journal": ("journal", "journal title", "source title", "publication title", "journal book"),
    "volume": ("volume",),
    "issue": ("issue",),
    "pages": ("pages", "start page", "page start", "first page"),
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
# Headers that mean a field only in one vendor's table, by the headers that tell that vendor. The first match counts.
OVID = {
    **{"title": "ti", "abstract": "ab", "keywords": "kw,mh,sh,id", "authors": "au,fa", "year": "yr", "doi": "do,di"},
    **{"pmid": "pm", "journal": "jn,so", "volume": "vo", "issue": "ip", "pages": "pg", "issn": "is", "language": "lg"},
    **{"publisher": "pb", "type": "pt", "author_address": "in", "accession_number": "ui,an"},
}
VENDORS = {
    "ti,orn": OVID,
    "ti,ui": OVID,
    "pt,au,ti,so": {field: tags.lower().replace(" ", ",") for field, tags in TAGS[WOS].items()},
    "ti,au,so": OVID,
    "central id": {"journal": "source", "type": "publication type", "accession_number": "central id"},
    "title primary": {  # RefWorks
        **{"title": "title primary", "authors": "authors primary", "journal": "periodical full,periodical abbrev"},
        **{"year": "pub year", "end_page": "other pages", "issn": "issn isbn", "type": "reference type"},
    },
    "plink": {"year": "publication date", "type": "doctype", "url": "plink"},  # EBSCO
}
SCHOLARLY = ("doi", "pmid", "issn", "journal", "volume", "issue", "pages")
DOI = re.compile(r"10\.\d+(?:\.\d+)*/[^\s]+")
YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d")


def plain_name(header: str) -> str:
    return " ".join(re.split(r"[\W_]+", header.casefold())).strip()


def named_fields(headers: Iterable[str]) -> dict[str, list[str]]:
    """The columns whose headers name a field of a reference, by that field."""
    by_name = {plain_name(header): header for header in reversed(list(headers))}
    vendor = next((own for signs, own in VENDORS.items() if by_name.keys() >= set(signs.split(","))), {})
    names = {key: vendor[key].split(",") if key in vendor else usual for key, usual in HEADERS.items()}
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


def pmid_in(text: str) -> str:
    """Cochrane writes `PUBMED 17`, and a spreadsheet `17.0`."""
    return found[1] if (found := re.fullmatch(r"\D*0*([1-9]\d*)(?:\.0)?", text.strip())) else ""


def year_in(text: str) -> str:
    return found[0] if (found := YEAR.search(text)) else ""
