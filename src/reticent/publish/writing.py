"""Writing a protected job's tables to `share/`, and its evidence to `internal/`."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core.text import folded_name
from reticent.core.unit import key_spelling
from reticent.handover.staging import Stage
from reticent.io.write import write_table
from reticent.protect.global_recoding import labelling
from reticent.protect.linkage import keys_of
from reticent.protect.protecting import Protected, ProtectedPart
from reticent.protect.pseudonyms import pseudonyms_for
from reticent.protect.summary import rows_capped
from reticent.publish.evidence import LABELS, PSEUDONYMS, SHIFTS, VALUE, TableRecord, as_json
from reticent.publish.preparing import Prepared


def records_of(prepared: Prepared, protected: Protected, suffix: str) -> list[TableRecord]:
    past, harbors = prepared.job.past, prepared.harbors
    return [
        TableRecord(
            release=past.releases + 1 if past else 1,
            name=each.part.name,
            file=each.part.name + suffix,
            claim=each.claim,
            harbor=dict(harbors[each.part.name].governed) if harbors else None,
            blocked_zips=prepared.recipe.privacy.blocked_zips,
        )
        for each in protected.parts
    ]


def shared_frame(result: ProtectedPart, pseudonyms: Mapping[str, pl.Series]) -> pl.DataFrame:
    """A table as it leaves. Its categories are those of released rows only."""
    part = result.part
    columns = {name: part.table.column(name).take(result.rows).to_enum() for name in part.exposed}
    columns |= result.labels()
    columns |= {name: cells.gather(result.rows) for name, cells in pseudonyms.items()}
    return pl.DataFrame({name: columns[name] for name in part.released if name in columns})


def write_tables(
    stage: Stage, prepared: Prepared, protected: Protected, records: list[TableRecord]
) -> None:
    pseudonyms = _write_pseudonyms(stage.internal, prepared)
    for result, record, own in zip(protected.parts, records, pseudonyms, strict=True):
        labels = [column.name for column in result.part.quasi]
        write_table(shared_frame(result, own), stage.share / record.file, text_columns=labels)
        if (people := result.people()) is not None:
            people.write_parquet(stage.internal / record.people_file)
            _history(result).write_parquet(stage.internal / record.history_file)
    if prepared.recipe.person is not None and prepared.job.standard.method == "global":
        _labels(prepared, protected).write_parquet(stage.internal / LABELS)
    if prepared.shifts is not None:
        prepared.shifts.write_parquet(stage.internal / SHIFTS)
    if earlier := prepared.earlier:
        for record in earlier.records:
            shutil.copy(earlier.internal / record.history_file, stage.internal)
    shutil.copy(prepared.recipe_path, stage.internal / "recipe.toml")


def _write_pseudonyms(internal: Path, prepared: Prepared) -> list[dict[str, pl.Series]]:
    """For each table, its pseudonym columns over all input rows."""
    parts = prepared.job.parts
    known = prepared.earlier.pseudonyms if prepared.earlier else None
    columns: list[dict[str, pl.Series]] = [{} for _ in parts]
    maps = []
    for name, key in keys_of(prepared.job).items():
        drawn = pseudonyms_for(key.values, None if known is None else known.filter(key=name))
        with_blank = drawn["pseudonym"].extend_constant(None, 1)
        for (at, column), codes in key.columns.items():
            columns[at][column] = with_blank.gather(codes)
        spellings = pl.concat(
            [parts[at].table.column(c).values.alias("source") for at, c in key.columns]
        )
        sources = spellings.drop_nulls().unique().to_frame()
        sources = sources.with_columns(id=key_spelling(sources["source"]), key=pl.lit(name))
        maps.append(sources.join(drawn, on="id"))
    if known is not None:
        maps.append(known)
    if maps:
        whole = pl.concat(m.select("key", pl.col("source").alias("id"), "pseudonym") for m in maps)
        write_table(whole.unique().sort("key", "id"), internal / PSEUDONYMS)
    return columns


def _history(result: ProtectedPart) -> pl.DataFrame:
    part = result.part
    assert part.people.ids is not None
    values = {VALUE + each.column.name: each.column.to_text() for each in part.sensitive}
    rows = {"person": part.people.ids.gather(part.people.codes), "class": result.classes, **values}
    return pl.DataFrame(rows).with_columns(pl.when(pl.Series(result.recoded.kept)).then("class"))


def _labels(prepared: Prepared, protected: Protected) -> pl.DataFrame:
    """The label that each cohort's values got, so that the next release can start from it."""
    tables = []
    for cohort in protected.solution.cohorts:
        if cohort.recoding is None:
            continue
        for part, problem, recoded in zip(
            prepared.job.parts, cohort.problems, cohort.recoding.tables, strict=True
        ):
            tables += [
                labelling(column.whole_ladder, recoded.levels[column.name]).with_columns(
                    cohort=cohort.release,
                    part=pl.lit(part.name),
                    column=pl.lit(folded_name(column.name)),
                )
                for column in problem.quasi
            ]
    if prepared.earlier:
        tables.append(prepared.earlier.labels)
    return pl.concat(tables).unique(["cohort", "part", "column", "value"], keep="first")


def manifest_facts(
    prepared: Prepared, protected: Protected, records: list[TableRecord]
) -> dict[str, Any]:
    standard = prepared.job.standard
    return {
        "date": date.today().isoformat(),
        "release": records[0].release,
        **asdict(standard),
        "rows_in": protected.rows_in,
        "rows_dropped": protected.rows_dropped,
        "rows_capped": sum(map(rows_capped, protected.parts)),
        "levels": protected.levels,
        "loss": protected.loss,
        "discernibility": protected.discernibility,
        "optimal": protected.solution.optimal,
        "guarantee": asdict(protected.guarantee),
        "tables": as_json(records),
        "earlier_tables": as_json(prepared.earlier.records if prepared.earlier else ()),
    }
