"""YAML read as text. The schema decides what each value means, so 1:0 is never 60 and `no` never False."""

import re
from collections.abc import Sequence
from typing import Any

import yaml

from rebalance.core.errors import RebalanceError

MOST_BYTES = 256 * 1024
MOST_VALUES = 100_000  # after aliases are expanded
MOST_DEPTH = 20
NULLS = ("", "~", "null")


class Quoted(str):
    """Text that stood in quotes, and so is never a number or a boolean."""


class Document:
    """A YAML document as nested dicts, lists, strings and None, which can name the line of any value."""

    def __init__(self, text: str, origin: str) -> None:
        self.origin = origin
        self._values = 0
        # The parser's time grows with the square of the nesting, so absurd depth is refused unparsed.
        if re.search(rf"(?:[\[{{]\s*){{{MOST_DEPTH}}}", text):
            raise self._too_deep()
        try:
            # YAML trips over two things that nobody can see: no-break spaces and trailing tabs.
            lines = (line.rstrip() for line in text.replace("\u00a0", " ").splitlines())
            root = yaml.compose("\n".join(lines), yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            raise RebalanceError(self._syntax_message(error)) from error
        except yaml.YAMLError as error:
            raise RebalanceError(f"{origin} is not YAML text: {str(error).splitlines()[0]}.") from error
        except RecursionError as error:
            raise self._too_deep() from error
        if root is None:
            raise RebalanceError(f"{origin} is empty. `rebalance init` writes a template.")
        self._root: yaml.Node = root
        self.content = self._plain(root, 0)

    def line_of(self, location: Sequence[str | int]) -> int:
        """The line of the deepest part of `location` that the file has."""
        node, line = self._root, self._root.start_mark.line
        for part in location:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == part:
                        node, line = value, key.start_mark.line
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                node = node.value[part]
                line = node.start_mark.line
        return line + 1

    def _plain(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if self._values > MOST_VALUES:
            raise RebalanceError(f"{self.origin} expands to more than the limit of {MOST_VALUES:,} values.")
        if depth > MOST_DEPTH:
            raise self._too_deep()
        if "python/" in node.tag or node.tag.startswith("!"):
            raise self._error(node, f"the tag {node.tag} has no meaning in a spec. Remove it")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.ScalarNode) and node.style:
            return Quoted(node.value)
        return None if node.value in NULLS else node.value

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be a plain word")
            if key.value in lines:
                raise self._error(key, f"the key '{key.value}' is repeated from line {lines[key.value]}. Keep one")
            lines[key.value] = key.start_mark.line + 1
            entries[key.value] = self._plain(value, depth + 1)
        merged = entries.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._error(node, "'<<' must refer to a mapping")
            entries = defaults | entries
        return entries

    def _error(self, node: yaml.Node, problem: str) -> RebalanceError:
        return RebalanceError(f"{self.origin}, line {node.start_mark.line + 1}: {problem}.")

    def _too_deep(self) -> RebalanceError:
        return RebalanceError(f"{self.origin} nests deeper than the limit of {MOST_DEPTH} levels.")

    def _syntax_message(self, error: yaml.MarkedYAMLError) -> str:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        fix = "Indent with spaces, not tabs" if "\\t" in str(error.problem) else "Check indents, brackets and quotes"
        return f"{self.origin}, line {line}: not valid YAML: {error.problem}{context}. {fix}."
