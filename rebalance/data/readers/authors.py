"""The authors in a cell, each in the form that reference managers read."""

import re

INITIAL = re.compile(r"[^\W\d_]")
INITIALS_LAST = re.compile(r"([^,]+?) ((?:\w\.[- ]?)*\w\.?|\w{2,3}|\w-\w)")
SUFFIX = re.compile(r" (Jr|Sr|2nd|3rd|4th)\.?$")


def authors_in(cell: str) -> list[str]:
    """Most vendors put a semicolon between authors. Rayyan puts `and`, and PubMed a comma."""
    names = cell.split(";")
    if len(names) == 1:
        names = [name for name in cell.split(", ") if name.rstrip(".") != "et al"]
        # A group's name may stand among those of people, but "Smith AB, John" is one person.
        people = sum(surname_first(name) != name.strip() for name in names)
        if people < min(2, len(names)) and not (people and len(names[-1].split()) > 2):
            names = cell.split(" and ") if "," in cell or len(cell.split(" and ")[0].split()) < 4 else [cell]
    return [surname_first(name) for name in names if name.strip()]


def surname_first(name: str) -> str:
    """`Wilson LN` and `Wilson L.N.` become `Wilson, L.N.`. A name without initials at its end keeps its order."""
    name = name.strip()
    if "," in name:
        return re.sub(r", *", ", ", name)
    found = INITIALS_LAST.fullmatch(SUFFIX.sub("", name).removesuffix("."))
    if not found or not found[2].isupper() or any(map(str.isdigit, found[2])):
        return name
    initials = INITIAL.sub(r"\g<0>.", re.sub(r"[. ]", "", found[2]))
    return ", ".join([found[1], initials, *SUFFIX.findall(name)])
