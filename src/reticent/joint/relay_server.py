"""The relay: it keeps sealed messages in memory until they are collected."""

import asyncio
import re
import socket
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from reticent.core import limits
from reticent.core.arguments import require_number
from reticent.core.errors import InputError

_KEPT_SECONDS = 3600
_UPLOAD_SECONDS = 120
_LONGEST_WAIT = 30.0
_ADDRESS = re.compile("[0-9a-f]{32}")


class Store:
    def __init__(
        self,
        capacity: int = limits.MAX_RELAY_BYTES,
        rate: int = limits.MAX_RELAY_REQUESTS_PER_SECOND,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._free, self._rate, self._clock = capacity, rate, clock
        self._messages: OrderedDict[str, tuple[float, bytes]] = OrderedDict()
        self._arrivals: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._second = 0
        self._requests: dict[str, int] = {}

    def app(self) -> Starlette:
        route = Route("/v1/{address}", self._answer, methods=["GET", "PUT", "DELETE"])
        return Starlette(routes=[route])

    async def _answer(self, request: Request) -> Response:
        if not self._admits(request.client.host if request.client else ""):
            return PlainTextResponse("Too many requests.", 429, {"retry-after": "1"})
        if not _ADDRESS.fullmatch(address := request.path_params["address"]):
            return PlainTextResponse("An address is 32 hexadecimal digits.", 400)
        self._expire()
        if request.method == "PUT":
            return await self._put(address, request)
        if request.method == "DELETE":
            wait = request.query_params.get("wait", "0")
            if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,6})?", wait):
                return PlainTextResponse("wait is a number of seconds.", 400)
            message = await self._take(address, min(float(wait), _LONGEST_WAIT))
        else:
            message = self._messages.get(address, (0, b""))[1]
        return Response(message, 200 if message else 204, media_type="application/octet-stream")

    def _admits(self, client: str) -> bool:
        if (second := int(self._clock())) != self._second:
            self._second, self._requests = second, {}
        self._requests[client] = self._requests.get(client, 0) + 1
        return self._requests[client] <= self._rate

    def _expire(self) -> None:
        oldest = self._clock() - _KEPT_SECONDS
        while self._messages and next(iter(self._messages.values()))[0] < oldest:
            self._remove(next(iter(self._messages)))

    def _remove(self, address: str) -> bytes:
        _, message = self._messages.pop(address, (0, b""))
        self._free += len(message)
        return message

    async def _put(self, address: str, request: Request) -> Response:
        if "content-length" not in request.headers or "transfer-encoding" in request.headers:
            return PlainTextResponse("State the message's length.", 411)
        if (size := int(request.headers["content-length"])) > limits.MAX_JOINT_MESSAGE_BYTES:
            return PlainTextResponse("The message is too large.", 413)
        if size > self._free or len(self._messages) >= limits.MAX_RELAY_MESSAGES:
            return PlainTextResponse("The relay is full.", 507, {"retry-after": "1"})
        # Room is set aside first, so that uploads under way count against the capacity.
        self._free -= size
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                message = await request.body()
        except (TimeoutError, ClientDisconnect):
            self._free += size
            return PlainTextResponse("The message did not arrive whole.", 408)
        self._remove(address)
        self._messages[address] = self._clock(), message
        if arrival := self._arrivals.pop(address, None):
            arrival.set()
        return Response(status_code=204)

    async def _take(self, address: str, wait: float) -> bytes:
        if address not in self._messages and wait:
            arrival = self._arrivals.setdefault(address, asyncio.Event())
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await arrival.wait()
        return self._remove(address)


def serve(host: str, port: int, ready: Callable[[str], object]) -> None:
    """Relay until interrupted. `ready` is given the address once it listens."""
    require_number("port", port, least=0, most=2**16 - 1, whole=True)
    if not host:
        raise InputError("The host is empty. Name the address to listen on, such as 127.0.0.1.")
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"The relay cannot listen on {shown}:{port}: {error.strerror}.") from None
    # Connections inherit this; without it, each reply's body waits for its header's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        Store().app(),
        log_level="warning",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=limits.MAX_RELAY_CONNECTIONS,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=1,
    )
    with listener:
        ready(f"http://{shown}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])
