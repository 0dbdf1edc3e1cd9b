"""The four case studies, on generated and on public data."""

import numpy as np
import polars as pl
from scipy.io import arff
from sklearn.metrics import adjusted_rand_score

import reticent as rt
from examples import expression_and_pathology, multistep_clustering, qsar, transcription_factors
from reticent import ops


def test_qsar():
    best = qsar.plan(rt.source(qsar.generated())).run().table["feature"][0]
    assert best == "N O | 0-1 double"


def test_qsar_on_mutag(public_data):
    plan = qsar.plan(rt.source(public_data / "science/mutag"))
    assert plan.run().table.height == 5
    # Always answering with the commoner class would score 0.5.
    assert rt.Plan(plan.step.data).run().table["auc"][0] > 0.7


def strongest_feature(table, genes, clinical):
    model = expression_and_pathology.plan(rt.source(table), genes, clinical)
    return model.pipe(rt.mine.important_features).run().table["feature"][0]


def test_expression_and_pathology():
    assert strongest_feature(*expression_and_pathology.generated()) == "er"


def test_breast_cancer_clusters_follow_the_oestrogen_receptor(public_data):
    rows, _ = arff.loadarff(public_data / "science/breast_cancer.arff")
    columns = {name: rows[name] for name in rows.dtype.names}
    table = pl.DataFrame(
        {n: c.astype(str) if c.dtype.kind == "S" else c for n, c in columns.items()}
    )
    genes = [name for name in table.columns if name.startswith("X")]
    assert strongest_feature(table, genes, ["age", "size", "grade", "er"]) in ("er", "grade")


def test_transcription_factors():
    table, times = transcription_factors.generated()
    found = transcription_factors.plan(rt.source(table), times).run()
    best = found.group_by("cluster").first()["motif"]
    assert set(best) == {"CACGTG", "GAGTCA", "ACGCGT"}  # GAGTCA is TGACTC on the other strand.


def test_the_phosphate_genes_hold_cacgtg(public_data):
    phosphate, methionine = (
        rt.source(public_data / f"science/yeast/{name}_up800.fasta")
        .pipe(ops.project, "sequence")
        .run()
        .with_columns(family=pl.lit(name))
        for name in ("PHO", "MET")
    )
    genes = rt.source(phosphate).pipe(ops.union, methionine)
    found = transcription_factors.binding_sites(genes, "family").run()
    assert found.filter(family="PHO", motif="CACGTG")["p_value"].item() <= 0.05


def test_multistep_clustering():
    series = rt.source(multistep_clustering.generated())
    clusters = multistep_clustering.plan(series, 3, [2, 4, 8, 16, 32]).run()
    assert adjusted_rand_score(np.arange(300) % 3, clusters.labels) > 0.95
    assert len(clusters.columns) < 32


def test_multistep_clustering_of_yeast_is_as_tight_as_one_step(public_data):
    times = pl.read_csv(public_data / "science/yeast/spellman.csv")
    genes = rt.source(times).pipe(ops.transpose, column="time").pipe(ops.project, without="name")
    stepwise = multistep_clustering.plan(genes, 4, [3, 6, 12, len(genes.run().columns)]).run()
    direct = genes.pipe(rt.mine.cluster, k=4).run()

    def spread(labels):
        parts = (direct.points[labels.to_numpy() == label] for label in range(4))
        return sum(len(part) * part.var(axis=0).sum() for part in parts)

    assert spread(stepwise.labels) < 1.05 * spread(direct.labels)
