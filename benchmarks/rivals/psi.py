"""OpenMined's PSI, with both sides in one process: nothing is serialized or sent."""

from typing import Any

import numpy as np
import private_set_intersection.python as psi

from benchmarks.harness.timing import once


def size(data: str) -> dict[str, Any]:
    left, right = ([str(key) for key in keys] for keys in np.load(data).tolist())

    def count() -> int:
        client, server = psi.client.CreateWithNewKey(False), psi.server.CreateWithNewKey(False)
        setup = server.CreateSetupMessage(0.0, len(left), right, psi.DataStructure.RAW)
        return client.GetIntersectionSize(setup, server.ProcessRequest(client.CreateRequest(left)))

    seconds, answer = once(count)
    return {"seconds": seconds, "answer": answer}
