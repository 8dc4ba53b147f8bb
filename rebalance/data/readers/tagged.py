"""Cutting the tagged exports of RIS, PubMed and Web of Science into records.

rispy's parser is not used, since it loses a record that lacks its end tag. Each record's first line settles its format,
so exports of several formats may be joined in one file.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

RIS, NBIB, WOS = "ris", "nbib", "wos"
STARTS = {
    RIS: re.compile(r"[ \t]*(TY)[ \t]*-[ \t]*([A-Za-z][\w ]{0,30}|)$"),
    NBIB: re.compile(r"(PMID) ?- *(\d+)$"),
    WOS: re.compile(r"(PT) ([A-Z])$"),
}
FIELDS = {
    RIS: re.compile(r"[ \t]*([A-Z][A-Z0-9]{1,3})(?:  |\t)-[ \t]*(.*)"),
    NBIB: re.compile(r"(?=.{4}-)([A-Z][A-Z0-9]{1,3}) *- *(.*)"),
    WOS: re.compile(r"([A-Z][A-Z0-9])(?: +|$)(.*)"),
}
# A wrapped line can look like this too, so it counts only where the record's first line is spaced in the same way.
LOOSE_RIS_FIELD = re.compile(r"[ \t]*([A-Z][A-Z0-9])[ \t]*-(?:[ \t]+|$)(.*)")
# ER is also a receptor and an organelle, so it can stand alone in a wrapped line or in a list of keywords.
ENDS = {
    RIS: re.compile(r"[ \t]*ER(?:[ \t]+-$|  - )"),
    NBIB: re.compile(r"ER  -"),
    WOS: re.compile(r"ER(?: *-)?$"),
}
LOOSE_RIS_END = re.compile(r"[ \t]*ER-?")  # an end only if no more of the record follows
WOS_FILE_LINE = re.compile(r"FN .*|VR [\d.]+|EF")
# A file without a last line break runs into the one that is joined to it.
RUN_ON = re.compile(r"(TY  - [A-Z]+|PMID- \d+)$")
# A word processor may have changed the spaces and the hyphen after a tag.
TYPESET_TAG = re.compile(r"^([A-Z][A-Z0-9]{1,3} *)[\u2010-\u2015](?= |$)", re.MULTILINE)
# What vendors write between records: a record's number, a link to it, or the database's name.
HEADING = re.compile(
    r"<?\d+\.? ?>?$|Record #?\d+ of \d+$|Link to the Ovid |(?:Provider|Database|Content|Tagformat):", re.IGNORECASE
)
TITLES, ABSTRACTS = ("TI", "T1"), ("AB", "N2")


@dataclass
class Record:
    format: str
    line: int
    fields: list[tuple[str, list[str]]] = field(default_factory=list)  # each tag with its lines, in the file's order

    def has(self, *tags: str) -> bool:
        return any(tag in tags for tag, _ in self.fields)

    @property
    def is_fragment(self) -> bool:
        return not self.has("TY", "PMID", *TITLES, *ABSTRACTS) and (self.format != WOS or not self.has("PT"))


def _plain(text: str) -> str:
    return text if text.isascii() else TYPESET_TAG.sub(r"\1-", text.replace("\ufeff", "").replace("\xa0", " "))


def tagged_format(text: str) -> str | None:
    """The format of the first record, if a further field follows its first line."""
    lines = [line.rstrip() for line in _plain(text).split("\n") if line.strip()]
    for line, following in pairwise(lines):
        for name, start in STARTS.items():
            if start.match(line) and (LOOSE_RIS_FIELD if name == RIS else FIELDS[name]).match(following):
                return name
    return None


def records_of(text: str, first_format: str) -> tuple[list[Record], dict[int, str]]:
    """The records, and by its number each line that none of them holds, except for the vendors' own headings."""
    parser = _Parser(first_format)
    lines = [line.rstrip() for line in _plain(text).split("\n")]
    for number, (written, following) in enumerate(pairwise([*lines, ""]), 1):
        line = written
        if (
            ("TY  - " in line or "PMID- " in line)
            and (joined := RUN_ON.search(line))
            and line[: joined.start()].strip()
        ):
            parser.take(number, line[: joined.start()].rstrip(), "")
            parser.close()
            line = joined[0]
        parser.take(number, line, following)
    parser.close()
    return parser.records, {number: line for number, line in parser.skipped.items() if not HEADING.match(line)}


class _Parser:
    def __init__(self, first_format: str) -> None:
        self.records: list[Record] = []
        self.skipped: dict[int, str] = {}
        self._format, self._field = first_format, FIELDS[first_format]
        self._open: Record | None = None
        self._paragraph = (0, 0)  # the open record's first field after a blank line, and that field's line
        self._is_after_blank = False
        self._end_line = -1
        self._detached: dict[int, str] = {}  # untagged lines after a blank one, which may be the next export's preamble

    def take(self, number: int, line: str, following: str) -> None:
        if not line:
            self._is_after_blank = True
            if self._open and self._open.line == self._end_line + 1 and self._open.is_fragment:
                self.close()
        elif self._ends_record(line, following):
            self._attach_lines()
            self.close(has_end=True)
            self._end_line = number
            if rest := line.partition("-")[2].strip():
                self.skipped[number] = rest
        elif self._starts_record(number, line) or (self._format == WOS and WOS_FILE_LINE.fullmatch(line)):
            return
        elif found := self._field.match(line):
            self._add(number, found[1], found[2])
        elif self._open:
            self._detached[number] = line.strip()
            if not self._is_after_blank:
                self._attach_lines()
        else:
            self.skipped[number] = line

    def _ends_record(self, line: str, following: str) -> bool:
        if self._format == RIS and LOOSE_RIS_END.fullmatch(line):
            return not following or any(start.match(following) for start in STARTS.values())
        return bool(ENDS[self._format].match(line))

    def _starts_record(self, number: int, line: str) -> bool:
        if not line.lstrip().startswith(("TY", "PMID", "PT")):
            return False
        for name, start in STARTS.items():
            if not (found := start.match(line)):
                continue
            record = self._open
            if record and name == NBIB != record.format and not self._is_after_blank:
                return False  # some RIS files have a PMID field
            is_complete = record and self._is_after_blank and record.has(*TITLES)
            if record and (record.format != name or record.has(found[1]) or is_complete):
                self.close()
            self._format = name
            self._field = LOOSE_RIS_FIELD if name == RIS and not FIELDS[RIS].match(line) else FIELDS[name]
            self._add(number, found[1], found[2])
            return True
        return False

    def _add(self, number: int, tag: str, value: str) -> None:
        self._attach_lines()
        record = self._open = self._open or Record(self._format, number)
        if self._is_after_blank:
            self._paragraph, self._is_after_blank = (len(record.fields), number), False
        first, line = self._paragraph
        if tag in TITLES and any(tag == earlier for earlier, _ in record.fields[:first]):
            # A second title in a paragraph of its own is a record that lacks its first line.
            moved, record.fields = record.fields[first:], record.fields[:first]
            self.close()
            record = self._open = Record(self._format, line, moved)
        record.fields.append((tag, [value]))

    def _attach_lines(self) -> None:
        if self._open and self._detached:
            self._open.fields[-1][1].extend(self._detached.values())
            self._detached = {}

    def close(self, *, has_end: bool = False) -> None:
        if record := self._open:
            if record.fields[-1][0] in ABSTRACTS:
                self._attach_lines()
            if self.records and not has_end and record.is_fragment:  # Ovid writes fields below the end tag
                self.records[-1].fields += record.fields
            else:
                self.records.append(record)
        self.skipped |= self._detached
        self._open, self._detached, self._paragraph = None, {}, (0, 0)
