"""Writing an assessment to a file."""

import json
from dataclasses import asdict
from pathlib import Path

from reticent.io.output import drafted
from reticent.io.source import PathLike
from reticent.io.write import FORMATS, write_table
from reticent.risk.assessment import Assessment

FORMAT_VERSION = 1
ENDINGS = (".html", *FORMATS)


def save(result: Assessment, path: PathLike, *, force: bool) -> None:
    with drafted(Path(path), force=force, endings=ENDINGS) as draft:
        _write(result, draft)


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
