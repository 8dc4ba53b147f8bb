"""`init` and `schema`: the commands that help to write a spec."""

import json
from pathlib import Path

from rebalance.commands.outputs import checked_output
from rebalance.report.blocks import Block, Paragraph, Verbatim
from rebalance.report.notes import Note
from rebalance.report.report import Report
from rebalance.spec.shipped import TEMPLATE, shipped_specs


def init(name: str, *, overwrite: bool) -> Report:
    name, shipped = name.removesuffix(".yaml"), shipped_specs()
    path = Path(f"{name}.yaml")
    checked_output(path, "spec", [], overwrite=overwrite).write(shipped.get(name, TEMPLATE).read_text("utf-8"))
    blocks: list[Block] = [Paragraph(f"Wrote {path}. Run it with: rebalance run {path}")]
    if name not in shipped:
        blocks.append(Note("remark", f"That is the template. The shipped specs are: {', '.join(shipped)}."))
    return Report(blocks)


def schema() -> Report:
    from rebalance.spec.schema import Spec  # it imports every machine, which `init` does not need

    return Report([Verbatim(json.dumps(Spec.model_json_schema(), indent=1))])
