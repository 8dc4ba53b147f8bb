"""What an ARFF or KEEL file declares: its attributes, and which of them are inputs, outputs or labels."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from rebalance.core.errors import RebalanceError, listed
from rebalance.data.readers.table import clean
from rebalance.data.source import ReadOptions

Line = tuple[int, str]

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
CELL = re.compile(rf"(?:^|,)(\s*(?:\d+\s+)?(?:{QUOTED})\s*(?=,|$)|[^,]*)")
# Weka would take any % for a comment, but other programs leave the one in 10% unquoted.
QUOTED_OR_COMMENT = re.compile(rf"(?<![^\s,{{])(?:{QUOTED})|(?P<comment>(?<!\d)%|%(?![-,}}]|$))")
ROW_WEIGHT = re.compile(r"[,\s]\s*\{\s*([-+.\deE]+)\s*\}$")
KINDS = {"real": "numeric", "numeric": "numeric", "integer": "numeric", "string": "string", "date": "nominal"}


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    levels: tuple[str, ...] = ()

    @property
    def is_number(self) -> bool:
        """Sparse files declare presence as {0,1}, which is a number that may stay sparse."""
        return self.kind == "numeric" or self.levels == ("0", "1")


@dataclass(frozen=True)
class Header:
    attributes: list[Attribute]
    target: str | None
    labels: tuple[str, ...]
    not_inputs: tuple[str, ...]
    warnings: tuple[str, ...]


def uncommented(line: str) -> str:
    if "%" not in line:
        return line
    return line[: next((m.start() for m in QUOTED_OR_COMMENT.finditer(line) if m["comment"]), len(line))].rstrip()


def unweighted(text: str, what: str, place: str) -> str:
    weight = ROW_WEIGHT.search(text) if text.endswith("}") else None
    if weight and not re.fullmatch(r"1(\.0*)?", weight[1]):
        raise RebalanceError(f"{place} has the {what} weight {{{weight[1]}}}, and weights are not used. Remove them.")
    return text[: weight.start()].rstrip(", \t") if weight else text


def unquoted(cell: str) -> str:
    def unescaped(match: re.Match[str]) -> str:
        return chr(int(match[1][1:], 16)) if len(match[1]) > 1 else " " if match[1] in "nrt" else match[1]

    return re.sub(r"\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)", unescaped, clean(cell)) if "\\" in cell else clean(cell)


def split(line: str) -> list[str]:
    return CELL.findall(" " + line) if "'" in line or '"' in line else line.split(",")


def values(line: str) -> list[str]:
    """Weka separates them by commas or by spaces."""
    return list(map(unquoted, split(line) if "," in line else re.findall(rf"{QUOTED}|\S+", line)))


def read_header(lines: list[Line], path: Path, options: ReadOptions) -> Header:
    attributes = [_attribute(line, f"{path}, line {n}") for n, line in lines if line.lower().startswith("@attribute")]
    names = tuple(attribute.name for attribute in attributes)
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise RebalanceError(f"{path}: two columns are named '{repeated[0]}'. Rename one.")
    inputs, outputs = (_listed(keyword, lines, names) for keyword in ("@input", "@output"))
    others = tuple(name for name in names if inputs and name not in inputs)
    if unknown := [name for name in inputs if name not in names]:
        if len(inputs) != len(names) - max(1, len(outputs)):
            raise RebalanceError(f"{path}: @inputs names {listed(unknown)}, which no @attribute declares. Correct it.")
        others = ()  # it lists as many as there are, so only its spelling is off
    outputs = outputs or others[-1:]
    labels: tuple[str, ...] = outputs if len(outputs) > 1 else ()
    warnings: tuple[str, ...] = ()
    if not (labels or options.labels or options.is_later_file):
        relation = next((line for _, line in lines if line.lower().startswith("@relation")), "")
        labels = _mulan_labels_beside(path, names) or _meka_labels(path, relation, names)
        warnings = _relation_warnings(path, relation, labels)
    return Header(attributes, outputs[0] if len(outputs) == 1 else None, labels, others, warnings)


def _attribute(line: str, place: str) -> Attribute:
    match = ATTRIBUTE.match(line)
    declared = unweighted(uncommented(match[2]), "attribute", place) if match else ""
    if match and declared.startswith("{") and "}" in declared:
        return Attribute(unquoted(match[1]), "nominal", tuple(values(declared[1 : declared.rindex("}")])))
    word = re.split(r"\W", declared.lower())[0]
    if word == "relational":
        raise RebalanceError(f"{place}: relational attributes are not read. Flatten the bags into rows.")
    if not match or word not in KINDS:
        raise RebalanceError(f"{place}: expected `@attribute NAME` and numeric, string, date or {{levels}}.")
    return Attribute(unquoted(match[1]), KINDS[word])


def _listed(keyword: str, lines: list[Line], names: tuple[str, ...]) -> tuple[str, ...]:
    spelling = {name.casefold(): name for name in names} | {name: name for name in names}
    rests = ("".join(line.split(None, 1)[1:]) for _, line in lines if line.lower().startswith(keyword))
    found = (unquoted(cell) for rest in rests for cell in split(re.sub(r"(?<!,)\s%.*", "", rest)) if cell.strip())
    return tuple(spelling.get(name) or spelling.get(name.casefold(), name) for name in found)


def _mulan_labels_beside(path: Path, names: tuple[str, ...]) -> tuple[str, ...]:
    """One list serves all of a set's files, such as its -train and -test parts."""
    beside = path.with_name(path.name.removesuffix(".gz")).with_suffix(".xml")
    if beside.exists():
        return mulan_labels(beside)
    for listing in sorted(
        path.parent.glob("*.xml"), key=lambda xml: (not path.name.startswith(xml.stem), -len(xml.stem), xml)
    ):
        with listing.open("rb") as stream:
            is_list = b"<labels" in stream.read(2000)
        if is_list and (labels := mulan_labels(listing)) and set(labels) <= set(names):
            return labels
    return ()


def mulan_labels(path: Path) -> tuple[str, ...]:
    try:
        elements = ElementTree.parse(path).iter()
        return tuple(clean(e.attrib["name"]) for e in elements if e.tag.endswith("label") and "name" in e.attrib)
    except (OSError, ElementTree.ParseError) as error:
        raise RebalanceError(f"Cannot read the label list {path}: {error}.") from error


def _meka_labels(path: Path, relation: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """-C counts the labels from the first column or, if it is negative, from the last."""
    written, filtered, _ = relation.partition("weka.filters")
    option = re.search(r":(?:.*\s)?-C\s+(-?\d+)", written, re.IGNORECASE)
    if not option:
        return ()
    count = int(option[1])
    if filtered or abs(count) >= len(names):  # filters may have moved the labels since -C was written
        raise RebalanceError(
            f"{path} is a multi-label file, but its -C {count} may not fit its columns. "
            "Put Mulan's .xml list beside it, or list its `labels`."
        )
    return names[:count] if count >= 0 else names[count:]


def _relation_warnings(path: Path, relation: str, labels: tuple[str, ...]) -> tuple[str, ...]:
    if labels and (option := re.search(r"-split-(number|percentage)\s+[\d.]+", relation)):
        return (f"{path.name}: MEKA's option {option[0]} is not applied. To keep that split, use two files.",)
    if not labels and re.search(r"multi.?label", relation, re.IGNORECASE):
        return (f"{path.name} calls itself multi-label. List its `labels`, or the others become features.",)
    return ()
