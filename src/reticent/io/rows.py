import csv
from pathlib import Path


def read_rows(path: str | Path) -> list[tuple[int, list[str]]]:
    lines = Path(path).read_text("utf-8-sig").splitlines()
    separator = next((s for s in ";\t|" if s in lines[0]), ",")
    return [(n, row) for n, row in enumerate(csv.reader(lines, delimiter=separator), 1) if row]
