"""Writing an assessment to a file."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from reticent.core.errors import InputError, listed
from reticent.io.write import FORMATS, write_table
from reticent.risk.assessment import Assessment

FORMAT_VERSION = 1
_ENDINGS = (".html", *FORMATS)


def save(result: Assessment, path: str | Path, *, force: bool = False) -> None:
    """Write the report (.html), the figures (.json), or one row per class (any table format).

    The file is for its owner alone to read, and replaces another only with `force`.
    """
    path = Path(path)
    check_target(path, force=force)
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".reticent-") as aside:
            draft = Path(aside, path.name)
            _write(result, draft)
            draft.chmod(0o600)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def check_target(path: Path, *, force: bool, inputs: Sequence[Path] = ()) -> None:
    """Refuse a file that `save` could not or should not write, before the work is done."""
    if not path.name.lower().endswith(_ENDINGS):
        raise InputError(f"The name {path.name!r} must end in one of {listed(_ENDINGS)}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it first.")
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is the table being read. Choose another name for the output.")
    if not force:
        raise InputError(f"{path} exists. Choose another name, or replace it with --force.")


def _write(result: Assessment, path: Path) -> None:
    if path.suffix.lower() == ".html":
        from reticent.risk.pages import risk_page

        path.write_text(risk_page(result), "utf-8")
    elif path.suffix.lower() == ".json":
        path.write_text(json.dumps(_figures(result), indent=2, allow_nan=False) + "\n", "utf-8")
    else:
        write_table(result.table, path, text_columns=result.quasi)


def _figures(result: Assessment) -> dict[str, object]:
    plain = ("source", "rows", "quasi", "person", "notes", "k")
    risks = ("prosecutor_risk", "journalist_risk", "marketer_risk")
    uniques = ("people_unique", "people_by_size", "contributions", "max_size")
    return {
        "format_version": FORMAT_VERSION,
        **{name: getattr(result, name) for name in plain + risks},
        "exposure": asdict(result.exposure),
        "sensitive": {name: asdict(found) for name, found in result.sensitive.items()},
        "uniques": {
            **{name: getattr(result.uniques, name) for name in uniques},
            "sets": result.uniques.table.to_dicts(),
        },
        "population": asdict(result.population) if result.population else None,
        "linkage": asdict(result.linkage) if result.linkage else None,
    }
