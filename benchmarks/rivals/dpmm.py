"""dpmm's AIM, with a smaller model and fewer steps of fitting than its defaults."""

import json
from pathlib import Path

import pandas as pd
from dpmm.models.aim import AIMGM

from benchmarks.harness.timing import once


def synthesize(data: str, sizes: str, out: str, epsilon: float, delta: float, quick: bool) -> float:
    """The time of one run from a frame. The rows go to `out`."""
    frame, domain = pd.read_csv(data), json.loads(Path(sizes).read_text())
    effort = {"rounds": 20, "n_iters": 5} if quick else {"n_iters": 100}

    def run() -> pd.DataFrame:
        model = AIMGM(epsilon, delta, domain=domain, max_model_size=1, n_jobs=1, **effort)
        model.fit(frame)
        return model.generate(len(frame))

    seconds, drawn = once(run)
    drawn.to_csv(out, index=False)
    return seconds
