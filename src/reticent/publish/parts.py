"""A released table as a folder of Parquet files: shuffling it, writing it, and reading it back."""

import hashlib
import io
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from reticent.check.counted import counted_failures
from reticent.core.errors import InputError, PrivacyError
from reticent.core.randomness import permutation
from reticent.engine.blocks import Blocks
from reticent.engine.counted import marks_of
from reticent.engine.grouping import PERSON, ROWS, at_random, totals
from reticent.engine.large import from_pieces
from reticent.handover.manifest import changed_files
from reticent.handover.staging import Stage
from reticent.publish.evidence import PARTS, PEOPLE_PARTS, TableRecord, intact

WEIGHT = "\tweight"


@dataclass(frozen=True, eq=False)
class Written:
    """The combinations of quasi and sensitive cells in the files, with their totals."""

    lines: pl.DataFrame
    record: TableRecord

    @property
    def rows(self) -> int:
        return int(self.lines[ROWS].sum()) if self.lines.height else 0

    def failures(self) -> list[str]:
        lines = self.lines
        who = lines.select(rows=ROWS, weight=WEIGHT, person=PERSON) if lines.height else lines
        return counted_failures(PARTS, self.record.claim, lines, who)


def write_parts(
    rows: Blocks, labels: Mapping[str, pl.Series], stage: Stage, record: TableRecord
) -> None:
    """Shuffle rows into files, and list their checksums. Quasi cells come as codes of `labels`.

    A row's file is drawn at random, and then its place in that file: all orders are as likely.
    """
    columns, with_people = list(record.claim.columns), not record.claim.one_row_per_person
    with TemporaryDirectory(dir=stage.share.parent, ignore_cleanup_errors=True) as aside:
        drafts = Path(aside).resolve()

        def written(block: pl.DataFrame, number: int) -> pl.DataFrame:
            block = block[permutation(block.height)]
            block = block.with_columns(own.gather(block[n]).alias(n) for n, own in labels.items())
            # A task may run twice, even at once. Only the attempt that Spark accepts is kept.
            draft, buffer = drafts / secrets.token_hex(16), io.BytesIO()
            block[columns].write_parquet(buffer, compression="snappy")
            try:
                draft.write_bytes(buffer.getbuffer())
                if with_people:
                    people = block.select(person=PERSON, weight=WEIGHT)
                    people.write_parquet(draft.with_suffix(".people"))
            except OSError as error:
                raise InputError(
                    f"Cannot write to {stage.share.parents[2]}: {error.strerror}. On a cluster, "
                    "every machine must reach that folder at the same path, as the same user."
                ) from None
            digest = hashlib.sha256(buffer.getbuffer()).hexdigest()
            return pl.DataFrame({"number": number, "draft": draft.name, "digest": digest})

        done = [
            block.row(0) for block in rows.exchanged(at_random()).map_numbered(written).results()
        ]
        (stage.share / PARTS).mkdir()
        if with_people:
            (stage.internal / PEOPLE_PARTS).mkdir(mode=0o700)
        listing = []
        for number, draft, digest in done:
            name = f"part-{number:05}.parquet"
            (drafts / draft).rename(stage.share / PARTS / name)
            if with_people:
                (drafts / f"{draft}.people").rename(stage.internal / PEOPLE_PARTS / name)
            listing.append(f"{digest}  {PARTS}/{name}\n")
    (stage.share / record.file).write_text("".join(listing), "utf-8", newline="\n")


def changed_share(share: Path, checksums: Mapping[str, str]) -> list[str]:
    """As `changed_files`, beside the folder of parts, which `read_parts` answers for."""
    expected = f"{PARTS} was added to share/."
    return [line for line in changed_files(share, checksums) if line != expected]


def recount_parts(
    share: Path, internal: Path | None, record: TableRecord, spark: Any
) -> tuple[list[str], int]:
    """How the files fall short of their claim, and their rows."""
    try:
        written = read_parts(share, internal, record, spark)
    except PrivacyError as error:
        return [str(error)], 0
    return written.failures(), written.rows


def read_parts(share: Path, internal: Path | None, record: TableRecord, spark: Any) -> Written:
    """Count the files as they are. One that differs from its checksum is a `PrivacyError`."""
    claim, folder = record.claim, (share / PARTS).resolve()
    listed = _listed(share / Path(record.file).name, folder)
    keys = [*dict.fromkeys([*claim.quasi, *(rule.column for rule in claim.rules)])]
    marked = [name for name in claim.columns if name not in keys]
    people = None
    if internal is not None and not claim.one_row_per_person:
        people, marked = (internal / PEOPLE_PARTS).resolve(), [*marked, PERSON]

    def read(at: int) -> pl.DataFrame:
        name, digest = listed[at]
        with _unedited(folder / name):
            stored = (folder / name).read_bytes()
        if hashlib.sha256(stored).hexdigest() != digest:
            raise PrivacyError(f"{PARTS}/{name} was changed after it was written.")
        with _unedited(folder / name):
            block = pl.read_parquet(stored)
        if tuple(block.columns) != claim.columns or not set(keys) <= set(claim.columns):
            raise PrivacyError(f"{PARTS}/{name}: its columns are not those that were released.")
        who = [pl.lit(None, pl.UInt64).alias(PERSON), pl.lit(1.0).alias(WEIGHT)]
        block = block.with_columns(who if people is None else _people(people / name, block.height))
        one = pl.lit(1, pl.Int64).alias(ROWS)
        return block.select(*keys, PERSON, WEIGHT, one, marks_of(block, marked))

    blocks = from_pieces(spark, len(listed), read, len(listed))
    if people is not None:
        several = pl.when(pl.col(PERSON).is_duplicated()).then(pl.col(PERSON).hash())
        blocks = blocks.together([PERSON]).map(lambda block: block.with_columns(several))
    return Written(totals(blocks, [*keys, PERSON]), record)


@contextmanager
def _unedited(path: Path) -> Iterator[None]:
    """What was readable when it was written, and no longer is, has been edited."""
    try:
        with intact(path):
            yield
    except InputError as error:
        raise PrivacyError(str(error)) from None


def _listed(listing: Path, folder: Path) -> Sequence[tuple[str, str]]:
    with _unedited(listing):
        text = listing.read_text("utf-8", "replace")
    with _unedited(folder):
        present = {file.name for file in folder.iterdir()} - {
            ".DS_Store",
            "Thumbs.db",
            "desktop.ini",
        }
    pairs = re.findall(rf"(?m)^([0-9a-f]{{64}})  {PARTS}/(part-[0-9]+\.parquet)$", text)
    # A file that is listed twice must not count twice.
    listed = {name: digest for digest, name in pairs}
    faults = [f"{PARTS}/{name} was added to share/." for name in sorted(present - set(listed))]
    faults += [f"{PARTS}/{name} is missing from share/." for name in listed if name not in present]
    if faults or not listed:
        raise PrivacyError("\n  ".join(faults[:20]) or "The release has no rows.")
    return list(listed.items())


def _people(path: Path, rows: int) -> pl.DataFrame:
    with _unedited(path):
        people = pl.read_parquet(path.read_bytes()).select("person", "weight")
    if people.height != rows:
        raise PrivacyError(
            f"{PARTS}/{path.name}: it has {rows:,} rows, and {people.height:,} were released."
        )
    return people.rename({"person": PERSON, "weight": WEIGHT})
