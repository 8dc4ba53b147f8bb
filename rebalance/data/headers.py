"""The one table of what the words of a header hint at.

Only whole words count, so `candidate_id` is no date. A header is only a hint: it may make a check stricter or settle
a tie between two readings, and the cells decide the rest.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
WORD = re.compile(r"[^\W\d_]+|\d+|#")
_KNOWN: set[str] = set()


def _known(listed: str) -> frozenset[str]:
    _KNOWN.update(listed.split())
    return frozenset(listed.split())


@dataclass(frozen=True)
class Hint:
    """Words that give one hint, by where in a header they must stand."""

    anywhere: frozenset[str]
    first: frozenset[str]
    last: frozenset[str]
    alone: frozenset[str]

    def fits(self, header: str) -> bool:
        found = words(header)
        if not found:
            return False
        is_placed = found[0] in self.first or found[-1] in self.last or (len(found) == 1 and found[0] in self.alone)
        return is_placed or not self.anywhere.isdisjoint(found)


def _hint(anywhere: str = "", *, first: str = "", last: str = "", alone: str = "") -> Hint:
    return Hint(*map(_known, (anywhere, first, last, alone)))


_PEOPLE = "patient customer client person employee member user student participant respondent"
_SUBJECTS = "subject subj"  # these are people only as numbers or before `id`, since a school and an email have subjects

ID = _hint(first="id unnamed", last="id key uuid guid", alone="index")
SERIAL = _hint(last="no nr num number ref #")  # it may be an id, but "atomic number" is a measurement
ROW_NAME = _hint(first="id unnamed", last="id index key no nr number uuid")
NUMBERED_PERSON = _hint(alone=f"{_PEOPLE} {_SUBJECTS}")
_PERSON, _SUBJECT, _OF_A_PERSON = _known(_PEOPLE), _known(_SUBJECTS), _known("id no number code name")
_CONTACT, _BEFORE_NAME = _known("email phone telephone mobile"), _known("full first last sur given family")

TEXT = _hint(
    "title subject desc descr description comment commentary note text summary message reason query product item job "
    "role memo tag keyword complaint symptom diagnosis diagnoses feedback review remark headline occupation"
)
NAME = _hint("name author customer client patient person contact owner employee nombre")
ADDRESS = _hint("addr address adress adresse street strasse")

DATE = _hint(
    "date datetime timestamp fecha dt ts epoch datum",
    last="at on created opened closed reported submitted received issued posted admitted logged filed updated",
    alone="day week month period when",
)
CLOCK_OR_PERIOD = _hint(last="time month period ym yyyymm yearmonth")
TIME = _hint("time datetime timestamp date day week month yearmonth year period step", last="yr ts t")
MEASURE = _hint("age dose size count price amount score duration")

# Each cycle, under the highest number in it.
CYCLES = {
    4: _hint("quarter qtr season quartal trimestre"),
    7: _hint("weekday dayofweek dow wday weekend wochentag"),
    12: _hint("month mon mnth mth mo monat mois mes mese maand"),
    24: _hint("hour hr stunde heure hora"),
    53: _hint("week weekofyear wk woche semaine semana"),
    366: _hint("day dayofyear doy yday tag jour dia"),
}
YEAR = _hint("year yr fy period date yearmonth yyyymm jahr année annee año ano")
# The header tells of a count or of the row's own past, as "visits last month" and "year built" do.
OWN_PAST = _hint("per last past since count total birth born built model")

# Words are often glued together. Such a word is split if all its parts are known, or before one of these endings.
_known("of order invoice claim account arrival start end fiscal sale report event visit")
ENDINGS = ("date", "datum", "time", "name", "address", "strasse", "text", "description")
# These only look as if they were glued.
_known("update candidate validate invalidate mandate sedate consolidate liquidate accommodate")
_known("context lifetime overtime monkey")
_LONGEST = max(map(len, _KNOWN))
_ALSO_IN_PLURAL = TEXT.anywhere | NAME.anywhere - _PERSON  # "days" and "patients" are counts


@lru_cache(maxsize=4096)
def words(header: str) -> tuple[str, ...]:
    """A header's words in folded case. They end at punctuation, at digits, and where the letter case changes."""
    return tuple(part for word in WORD.findall(WORD_START.sub(" ", header).casefold()) for part in _unglued(word))


def _unglued(word: str) -> tuple[str, ...]:
    if parts := _known_parts(word, 3):
        return parts
    if word[-1] == "s" and word[:-1] in _ALSO_IN_PLURAL:
        return (word[:-1],)
    ending = next((ending for ending in ENDINGS if word.endswith(ending)), None)
    return (word.removesuffix(ending), ending) if ending else (word,)


@lru_cache(maxsize=4096)
def _known_parts(word: str, shortest_first: int) -> tuple[str, ...]:
    if word in _KNOWN:
        return (word,)
    for length in range(min(len(word) - 2, _LONGEST), shortest_first - 1, -1):
        if word[:length] in _KNOWN and (rest := _known_parts(word[length:], 2)):
            return (word[:length], *rest)
    return ()


def names_a_person(header: str) -> bool:
    """As `patient`, `customer_id`, `subject no`, `last name` and `email` do."""
    *before, last = ("", "", *words(header))
    if last in _PERSON or last in _CONTACT or (before[-1], last) == ("e", "mail"):
        return True
    is_own_name = last == "name" and _BEFORE_NAME.issuperset(before[2:])
    return is_own_name or (last in _OF_A_PERSON and before[-1] in _PERSON | _SUBJECT | _CONTACT)
