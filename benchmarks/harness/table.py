"""Results beside their targets, printed as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean


@dataclass(frozen=True)
class Row:
    """One job. Its target is a ratio to the rival (`times`), bounds on our figure, or both."""

    job: str
    ours: float
    rival: float | None = None
    times: float | None = None
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""
    higher_is_better: bool = False

    @property
    def ratio(self) -> float | None:
        """How many times better we are; None without a rival, or when the divisor is zero."""
        if self.rival is None:
            return None
        above, below = (self.ours, self.rival) if self.higher_is_better else (self.rival, self.ours)
        return above / below if below else None

    def checks(self) -> dict[str, bool]:
        """Each target that can be judged, and whether it is met."""
        checks = {}
        if self.times is not None and self.rival is not None:
            checks[f"{self.times:g}x"] = (
                self.ours >= self.times * self.rival
                if self.higher_is_better
                else self.ours * self.times <= self.rival
            )
        if self.at_most is not None:
            checks[f"at most {_figure(self.at_most)}"] = self.ours <= self.at_most
        if self.at_least is not None:
            checks[f"at least {_figure(self.at_least)}"] = self.ours >= self.at_least
        return checks


@dataclass(frozen=True)
class Table:
    """Rows measured against one rival. A column that no row fills is left out."""

    title: str
    rows: Sequence[Row]
    rival: str | None = None

    def __str__(self) -> str:
        header = ["job", "ours", self.rival or "rival", "ratio", "target", "met", "note"]
        body = [_cells(row) for row in self.rows]
        filled = [i for i in range(len(header)) if any(cells[i] for cells in body)]
        lines = [header, ["---"] * len(header), *body]
        return f"{self.title}\n\n" + "\n".join(
            f"| {' | '.join(cells[i] for i in filled)} |" for cells in lines
        )


def mean_row(job: str, rows: Sequence[Row], times: float | None = None) -> Row:
    """The geometric mean of each side, whose ratio is the geometric mean of the ratios."""
    rivals = [row.rival for row in rows if row.rival is not None]
    return Row(
        job,
        geometric_mean(row.ours for row in rows),
        geometric_mean(rivals) if len(rivals) == len(rows) else None,
        times,
        higher_is_better=rows[0].higher_is_better,
    )


def _cells(row: Row) -> list[str]:
    checks = row.checks()
    return [
        row.job,
        _figure(row.ours),
        "" if row.rival is None else _figure(row.rival),
        "" if row.ratio is None else f"{_figure(row.ratio, digits=3)}x",
        ", ".join(checks),
        ("yes" if all(checks.values()) else "**no**") if checks else "",
        row.note,
    ]


def _figure(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"
