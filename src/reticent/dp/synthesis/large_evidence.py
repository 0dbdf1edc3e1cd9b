"""Comparing synthetic rows with a source that is too large to load."""

from dataclasses import dataclass

from reticent.dp.reading import read_rows
from reticent.dp.synthesis.axes import comparing_axis
from reticent.dp.synthesis.evaluating import Evaluation, _in_cells
from reticent.dp.synthesis.fidelity import marginal_distances
from reticent.dp.synthesis.large_source import LargeSource
from reticent.dp.synthesis.synthesizing import Synthetic, known_column

_MOST_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class LargeEvidence:
    source: LargeSource

    def evaluation(self, synthetic: Synthetic) -> Evaluation:
        source, schema, names = self.source, self.source.schema, list(self.source.headers)
        drawn = read_rows(synthetic.table, schema.model_copy(update={"person": None}), names)
        axes = [comparing_axis(known_column(schema, name)) for name in names]
        sides = source.in_cells(axes, capped=False), _in_cells(drawn, names)
        distances = marginal_distances(*sides, synthetic.table.columns, _MOST_CELLS)
        blank = {source.headers[name]: cells for name, cells in source.blank.items()}
        return Evaluation(distances, (), None, source.count, source.capped, blank, 0)
