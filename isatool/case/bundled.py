"""The cases that come with isatool."""

from pathlib import Path

_FOLDER = Path(__file__).parent.parent / "bundled" / "cases"


def bundled_cases() -> dict[str, Path]:
    return {path.stem: path.resolve() for path in sorted(_FOLDER.glob("*.toml"))}
