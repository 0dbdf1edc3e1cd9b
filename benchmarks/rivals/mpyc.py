"""MPyC on its NumPy arrays of 32-bit integers: three processes that talk over 127.0.0.1."""

import asyncio
import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partialmethod
from statistics import median
from typing import Any

import numpy as np


def measure(job: str, data: str, repeats: int) -> dict[str, Any]:
    """The median time from connected parties to the opened answer, and that answer's sum."""
    with ExitStack() as stack:
        free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        addresses = [f"-P127.0.0.1:{each.getsockname()[1]}" for each in free]
    script = f"from {__name__} import _party; _party({job!r}, {data!r}, {repeats})"
    command = [sys.executable, "-c", script, *addresses, "--no-log", "--no-uvloop"]
    parties = [subprocess.Popen([*command, f"-I{at}"], stdout=subprocess.PIPE) for at in range(3)]
    reports = [json.loads(party.communicate()[0]) for party in parties]
    spans = np.array([report["spans"] for report in reports])
    seconds = spans[:, :, 1].max(axis=0) - spans[:, :, 0].min(axis=0)
    return {"seconds": median(seconds.tolist()), "answer": reports[0]["answer"]}


def _party(job: str, data: str, repeats: int) -> None:
    # MPyC has no setting for this, and would listen on every interface.
    loop: Any = asyncio.BaseEventLoop
    loop.create_server = partialmethod(loop.create_server, host="127.0.0.1")
    from mpyc.runtime import mpc

    own, secure = np.load(data)[mpc.pid], mpc.SecInt(32)

    async def compute() -> Any:
        parts = mpc.input(secure.array(own), senders=[0, 1, 2] if job == "sum" else [0, 1])
        if job == "sum":
            return await mpc.output(parts[0] + parts[1] + parts[2])
        return await mpc.output(parts[0] @ parts[1] if job == "product" else parts[0] > parts[1])

    async def main() -> None:
        await mpc.start()
        spans = []
        for _ in range(repeats):
            await mpc.transfer(0)
            start = time.monotonic()
            answer = await compute()
            spans.append([start, time.monotonic()])
        await mpc.shutdown()
        print(json.dumps({"spans": spans, "answer": int(np.sum(answer))}))

    mpc.run(main())
