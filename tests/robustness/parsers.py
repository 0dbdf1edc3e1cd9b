"""Each parser: the file that it reads, and a public call that reads and uses it."""

import html
import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl
from hypothesis import strategies as st

import reticent as rt
from reticent.io.graphs import read_graphs
from reticent.io.load import load
from reticent.io.sequences import read_fasta, read_sequences
from reticent.publish.earlier import Earlier
from reticent.publish.recipe import read_recipe
from tests.robustness.mutations import bytes_of, json_of, toml_of

TEXTS = {
    "paths.txt": "a b c\na c\nb c a\n",
    "paths.spmf": "1 2 -1 3 -1 -2\n1 -1 3 -1 -2\n",
    "genes.fasta": ">one first\nACGTAC\nGT\n>two\nTTACG\n",
    "baskets.dat": "1 2 3\n2 3\n10 2\n",
    "baskets.csv": 'basket,item\n1,tea\n1,"jam, red"\n2,tea\n',
    "weighted.csv": "source,target,weight\na,b,1\nb,c,2.5\nc,a,1\n",
    "net.gml": 'graph [ directed 0 node [ id 1 label "a" ] node [ id 2 size 1.5 ] node [ id 3 ]\n'
    "edge [ source 1 target 2 ] edge [ source 2 target 3 value 2 ] ]\n",
    "tu/T_A.txt": "1, 2\n2, 1\n3, 4\n4, 3\n",
    "tu/T_graph_indicator.txt": "1\n1\n2\n2\n",
    "tu/T_node_labels.txt": "0\n1\n0\n1\n",
    "costs.csv": "id,region,cost\n1,N,5\n2,S,7.5\n3,N,1\n4,S,2\n",
    "numbers.csv": "A title\n\nx;y;z\n1;2,5;-3\n40;0,25;1e3\n7;8;9\n",
    "log.csv": "case,activity,time\n1,a,2026-01-31 08:00\n1,b,2026-02-01 09:30\n2,a,2026-03-01\n",
    "hidden.csv": "ward,sex,value\nA,F,x\nA,M,x\nA,Total,9\nB,F,x\nB,M,x\nB,Total,12\n"
    "Total,F,10\nTotal,M,11\nTotal,Total,21\n",
    "condition.txt": "cost not in 10, 50",
    "findings.toml": '[[findings]]\nmean = "cost"\nby = "region"\n',
    "pairs.csv": "left,right,score\nt746ea568ea92a475,tfedcba9876543210,0.9\n",
    "trial.toml": 'version = 1\nname = "t"\ntask = "t-test"\ncolumns = ["cost"]\nby = ["region"]\n'
    'k = 2\nmissing = ["?"]\n[variables]\nregion = { values = ["N", "S"] }\n'
    '[parties]\na = ""\nb = ""\nc = ""\n',
}
_PART = "parts/share/data/part-00000.parquet"


class Parser(NamedTuple):
    file: str
    read: Callable[[], object]
    damaged: Callable = bytes_of
    examples: int = 40


def _claims(page):
    """The page with its claim damaged."""
    found = re.search(r'name="reticent-claim" content="([^"]*)"', text := page.decode())
    before, after = text[: found.start(1)], text[found.end(1) :]
    return json_of(html.unescape(found[1]).encode()).map(
        lambda claim: (before + html.escape(claim.decode(errors="replace")) + after).encode()
    )


def _members(archive):
    """The archive with one member damaged, under a right checksum."""
    with zipfile.ZipFile(io.BytesIO(archive)) as file:
        members = {name: file.read(name) for name in file.namelist()}

    def packed(name, content):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
            for member, data in (members | {name: content}).items():
                file.writestr(member, data)
        return buffer.getvalue()

    return bytes_of(archive) | st.sampled_from(list(members)).flatmap(
        lambda name: bytes_of(members[name]).map(partial(packed, name))
    )


def _records(database):
    """Most of a small database is empty, so most damage is aimed at the bytes in use."""

    def overwritten(at, byte):
        return database[:at] + bytes([byte]) + database[at + 1 :]

    used = st.sampled_from([at for at, byte in enumerate(database) if byte])
    return bytes_of(database) | st.builds(overwritten, used, st.integers(0, 255))


def _cells(parquet):
    """Cut short, or sound Parquet with an odd column: what our code gets from Polars."""
    frame = pl.read_parquet(parquet)

    def written(name, cell, rows):
        odd = frame.drop(name) if cell is ... else frame.with_columns(pl.lit(cell).alias(name))
        odd.head(rows).write_parquet(buffer := io.BytesIO())
        return buffer.getvalue()

    cells = st.sampled_from([..., None, -1, 0, 10**6, 2**62, 0.5, float("nan"), "", "x", [1]])
    rows = st.sampled_from([frame.height, frame.height - 1, 0])
    cut = st.integers(0, len(parquet)).map(lambda end: parquet[:end])
    return st.builds(written, st.sampled_from(frame.columns), cells, rows) | cut


def _use_schema():
    Path("new.ledger").unlink(missing_ok=True)
    ledger = rt.dp.Ledger.create("new.ledger", schema="schema.toml", epsilon=1)
    rt.dp.query("visits-1.csv", ledger=ledger, by=["region", "cost"], count=True, epsilon=1)


def _query(where=()):
    rt.dp.query("visits-1.csv", ledger="visits.ledger", where=where, mean="cost", epsilon=0.1)


def _use_condition():
    _query(Path("condition.txt").read_bytes().decode(errors="replace"))


def _use_findings():
    rows = rt.dp.synthesize(
        "visits-1.csv", ledger="visits.ledger", columns=["cost", "region"], epsilon=0.1
    )
    rt.dp.evaluate_synthetic("visits-1.csv", synthetic=rows, findings="findings.toml")


def _use_stream():
    rt.risk.assess(rt.engine.streamed("costs.csv"), quasi=["region", "cost"], person="id")


def _resolve():
    rt.link.resolve("pairs.csv", "encoded-exact")


def _use_policy():
    policy = rt.Policy.read("policy.toml")
    return policy & policy


def _use_encodings(folder):
    return rt.link.deduplicate(folder)


def _use_auditor():
    rt.tables.Auditor.open("cost.audit").history()
    rt.tables.Auditor.open("cost.audit").sum(where={"region": "N"})


def _use_store():
    store = rt.Store("store")
    store.find("itemsets")
    store.prune()


def _use_reports():
    question = rt.dp.Frequencies("region", values=["N", "S"], epsilon=1)
    rt.dp.estimate("reports-frequencies.csv", question=question)


def _use_hierarchy():
    quasi = {"job": rt.Hierarchy.read("jobs.csv")}
    rt.anonymize("visits-1.csv", quasi=quasi, k=2, person="id")


def _use_series():
    Earlier.read(Path("release"))
    rt.verify("release")


def _continue_series():
    rt.release("recipe.toml", "third", data="visits-3.csv", after="release", force=True)


def _verifying(folder):
    return lambda: rt.verify(folder)


PARSERS = {
    "recipe": Parser("recipe.toml", lambda: read_recipe(Path("recipe.toml")), toml_of),
    "recipe in use": Parser(
        "recipe.toml", lambda: rt.release("recipe.toml", "out", force=True), toml_of, 15
    ),
    "hierarchy": Parser("jobs.csv", _use_hierarchy),
    "schema": Parser("schema.toml", _use_schema, toml_of),
    "policy": Parser("policy.toml", _use_policy, toml_of),
    "job": Parser("job.toml", lambda: rt.joint.Job.read("job.toml").roster, toml_of),
    "job in use": Parser(
        "trial.toml",
        lambda: rt.joint.trial("trial.toml", dict.fromkeys("abc", "costs.csv")),
        toml_of,
    ),
    "table": Parser("costs.csv", lambda: load("costs.csv")),
    "table of numbers": Parser("numbers.csv", lambda: rt.read_frame("numbers.csv")),
    "table in blocks": Parser("costs.csv", _use_stream, examples=20),
    "table by a schema": Parser("visits-1.csv", _query, examples=20),
    "packed table": Parser("costs.csv.gz", lambda: load("costs.csv.gz")),
    "parquet": Parser(_PART, lambda: load(_PART), _cells, 20),
    "event log": Parser("log.csv", lambda: rt.mine.process("log.csv"), examples=20),
    "hidden cells": Parser("hidden.csv", lambda: rt.tables.audit("hidden.csv"), examples=20),
    "condition": Parser("condition.txt", _use_condition, examples=20),
    "findings": Parser("findings.toml", _use_findings, toml_of, 10),
    "pairs": Parser("pairs.csv", _resolve, examples=20),
    "tokens": Parser("encoded-exact/internal/tokens.csv", _resolve, examples=20),
    "workbook": Parser(
        "tables/share/table.xlsx", lambda: load("tables/share/table.xlsx"), _members
    ),
    **{
        name: Parser(name, lambda name=name: rt.mine.itemsets(name, min_count=2))
        for name in ("baskets.txt", "baskets.dat", "baskets.csv")
    },
    **{name: Parser(name, partial(read_sequences, name)) for name in ("paths.txt", "paths.spmf")},
    "genes.fasta": Parser("genes.fasta", partial(read_fasta, "genes.fasta")),
    **{
        name: Parser(name, lambda name=name: rt.surprise.read_graph(name))
        for name in ("edges.txt", "weighted.csv", "net.gml")
    },
    **{
        name: Parser(name, partial(read_graphs, "tu"), examples=20) for name in TEXTS if "/" in name
    },
    **{
        name: Parser(f"{name}/share/encodings.npz", partial(_use_encodings, name), _members, 25)
        for name in ("encoded-record", "encoded-field", "encoded-exact", "encoded-blindfold")
    },
    "link key": Parser("test.key", lambda: rt.link.Key.read("test.key")),
    "identity": Parser("north/secret.txt", lambda: rt.joint.Identity.read("north")),
    **{
        f"manifest of {name}": Parser(
            f"{name}/internal/manifest.json", _verifying(name), json_of, 20
        )
        for name in ("release", "parts", "tables", "rounded", "plan", "synthetic", "sealed")
    },
    **{
        f"claim of {name}": Parser(
            f"{name}/share/README.html", _verifying(f"{name}/share"), _claims, 20
        )
        for name in ("release", "parts", "plan", "synthetic", "sealed")
    },
    **{
        name: Parser(f"release/internal/{name}", _use_series, examples=15)
        for name in ("pseudonyms.csv", "shifts.parquet", "history-1-data.parquet")
    },
    "earlier manifest": Parser("release/internal/manifest.json", _continue_series, json_of, 10),
    "contributions": Parser(
        "tables/internal/contributions.parquet", _verifying("tables"), examples=15
    ),
    **{
        file: Parser(file, _verifying(file.partition("/")[0]), damaged, 15)
        for file, damaged in {
            "sealed/share/data.csv": bytes_of,
            "sealed/internal/people-data.parquet": _cells,
            "synthetic/share/data.csv": bytes_of,
            _PART: _cells,
            "parts/share/data.sha256": bytes_of,
            "tables/share/table.csv": bytes_of,
            "tables/internal/contributions.parquet": _cells,
            "tables/internal/witnesses.parquet": _cells,
        }.items()
    },
    "ledger": Parser(
        "visits.ledger", lambda: rt.dp.Ledger.open("visits.ledger").statement(), _records
    ),
    "auditor": Parser("cost.audit", _use_auditor, _records),
    "store": Parser("store/index.sqlite", _use_store, _records),
    "beliefs": Parser(
        "beliefs-graph.json", lambda: rt.surprise.Beliefs.read("beliefs-graph.json"), json_of
    ),
    "reports": Parser("reports-frequencies.csv", _use_reports),
}
