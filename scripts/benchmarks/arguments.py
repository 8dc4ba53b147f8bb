"""The command line that the benchmarks share."""

import argparse
from collections.abc import Callable, Iterator, Mapping


def parser_of(description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def run_parts(parts: Mapping[str, Callable[[], Iterator[str]]], description: str) -> None:
    parser = parser_of(description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    named = parser.parse_args().parts or list(parts)
    if not set(named) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    for name in named:
        for line in parts[name]():
            print(line, flush=True)
