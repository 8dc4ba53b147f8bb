"""The specs that come with the package."""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent
TEMPLATE = Path(__file__).with_name("template.yaml")


def shipped_specs() -> dict[str, Path]:
    # A wheel carries the specs inside the package; a checkout has them beside it.
    folder = PACKAGE / "configs" if (PACKAGE / "configs").is_dir() else PACKAGE.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
