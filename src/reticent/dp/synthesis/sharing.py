"""`rt.dp.share_synthetic`: synthetic rows in `share/`, and the evidence in `internal/`."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal

import polars as pl

from reticent.core.arguments import require_choice
from reticent.core.guarantee import Guarantee
from reticent.core.progress import progress
from reticent.core.result import Result
from reticent.dp.ledger import LedgerLike
from reticent.dp.synthesis.evaluating import Evaluation, Evidence, FindingsLike
from reticent.dp.synthesis.large_evidence import LargeEvidence
from reticent.dp.synthesis.large_source import LargeSource
from reticent.dp.synthesis.pages import readme, report
from reticent.dp.synthesis.synthesizing import Request, Synthetic
from reticent.dp.synthesis.writing import write_checked
from reticent.engine.choosing import is_large, refuse
from reticent.handover.manifest import write_manifest
from reticent.handover.public_claim import README, job_claim
from reticent.handover.staging import INTERNAL, SHARE, require_room, staged
from reticent.io.load import TableLike
from reticent.io.source import PathLike

_JOB = "synthesize"
_REPORT = "report.html"


@dataclass(frozen=True, eq=False, repr=False)
class SharedSynthetic(Result):
    """Synthetic rows on disk. Only the folder `share` may leave; `evaluation` is internal."""

    table: pl.DataFrame
    synthetic: Synthetic
    evaluation: Evaluation
    guarantee: Guarantee
    share: Path
    report: Path

    def summary(self) -> str:
        return (
            f"{self.synthetic.summary()}\nMay be shared: {self.share}\n"
            f"Read first, and keep internal: {self.report}"
        )


def share_synthetic(
    data: TableLike,
    out_dir: PathLike,
    *,
    ledger: LedgerLike,
    epsilon: float,
    delta: float = 0.0,
    method: Literal["mst", "aim"] = "mst",
    columns: str | Sequence[str] | None = None,
    rows: int | None = None,
    holdout: TableLike | None = None,
    findings: FindingsLike = (),
    format: Literal["csv", "parquet"] = "csv",
    force: bool = False,
) -> SharedSynthetic:
    """`synthesize` and `evaluate_synthetic`, written to a folder.

    Every argument and file is checked, and the folder is made, before the ledger is charged.
    """
    require_choice("format", format, ("csv", "parquet"))
    request = Request.checked(ledger, epsilon, delta, method, columns, rows)
    folder, file = Path(out_dir).expanduser(), f"data.{format}"
    given = (
        getattr(data, "path", data) if is_large(data) else data,
        holdout,
        findings,
        request.ledger.path,
    )
    inputs = [Path(each).expanduser() for each in given if isinstance(each, str | os.PathLike)]
    require_room(folder, force, inputs)
    evidence: Evidence | LargeEvidence
    if is_large(data):
        refuse({"a holdout": holdout is not None, "findings": findings})
        evidence = LargeEvidence(LargeSource.read(data, request.ledger.schema, request.columns))
    else:
        evidence = Evidence.read(data, request.ledger.schema, request.columns, holdout, findings)
    with staged(folder, force) as stage:
        synthetic = request.fulfil(evidence.source)
        with progress("Writing and comparing"):
            contents = write_checked(synthetic, stage.share / file, evidence.source.separator)
            evaluation = evidence.evaluation(synthetic)
        public = {"contents": contents.model_dump(mode="json")}
        claim = job_claim(stage.share, _JOB, public)
        (stage.share / README).write_text(readme(synthetic, file, claim), "utf-8")
        page = report(synthetic, evaluation, request.ledger.statement())
        (stage.internal / _REPORT).write_text(page, "utf-8")
        write_manifest(stage, _JOB, _facts(synthetic, evaluation) | public)
    places = folder / SHARE, folder / INTERNAL / _REPORT
    return SharedSynthetic(synthetic.table, synthetic, evaluation, synthetic.guarantee, *places)


def _facts(synthetic: Synthetic, evaluation: Evaluation) -> dict[str, Any]:
    return {
        "date": date.today().isoformat(),
        "method": synthetic.method,
        "epsilon": synthetic.epsilon,
        "delta": synthetic.delta,
        "guarantee": asdict(synthetic.guarantee),
        "rows_in": evaluation.rows_in,
        "rows_capped": evaluation.rows_capped,
        "rows_out": synthetic.table.height,
        "marginals": synthetic.marginals,
        "total_variation": evaluation.distances,
        "findings": [{"title": each.title, "held": each.held} for each in evaluation.findings],
        "membership": [asdict(attack) for attack in evaluation.attacks or ()],
    }
