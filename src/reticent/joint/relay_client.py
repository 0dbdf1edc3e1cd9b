"""A relay as a mailbox. Every connection goes outwards, to the address that the user named."""

import threading
import time
from collections import defaultdict
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote, urlsplit

from reticent.core.errors import InputError
from reticent.core.limits import MAX_JOINT_MESSAGE_BYTES
from reticent.joint.errors import RunError, oversized
from reticent.joint.mailboxes import pause

_KINDS = {"http": (HTTPConnection, 80), "https": (HTTPSConnection, 443)}
_BUSY = (429, 502, 503, 504, 507)
_LONGEST_WAIT = 20.0
# A mistyped address should not cost the whole timeout.
_FIRST_CONTACT = 10.0


class Relay:
    def __init__(self, url: str, timeout: float) -> None:
        try:
            parts = urlsplit(url)
            kind, port = _KINDS[parts.scheme]
            host = (parts.hostname or "").encode("idna").decode()
            connection = partial(kind, host, parts.port or port, timeout=_FIRST_CONTACT)
            usable = connection().host and "@" not in parts.netloc
        except (KeyError, ValueError, HTTPException):
            usable = False
        if not usable:
            raise InputError("A relay's address looks like http://HOST:PORT or https://HOST.")
        self._base = quote(parts.path.rstrip("/"), "/%")
        self._timeout, self._patience = timeout, min(timeout, _FIRST_CONTACT)
        # Signs of life go out on a thread of their own, while the party waits for a message.
        self._connections: dict[int, HTTPConnection] = defaultdict(connection)

    def put(self, address: str, message: bytes) -> None:
        self._ask("PUT", address, message)

    def peek(self, address: str) -> bytes | None:
        return self._ask("GET", address)

    def take(self, address: str, wait: float) -> bytes | None:
        return self._ask("DELETE", f"{address}?wait={min(wait, _LONGEST_WAIT):.3f}")

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    def _ask(self, method: str, path: str, body: bytes | None = None) -> bytes | None:
        start, connection = time.monotonic(), self._connections[threading.get_ident()]
        while True:
            try:
                status, message = self._exchange(connection, method, path, body)
                if status in (200, 204):
                    self._patience = self._timeout
                    return message or None
                if status not in _BUSY:
                    raise RunError(
                        f"The relay answered with status {status}. Check that the address is that "
                        "of `reticent joint relay`."
                    )
                fault = f"is busy or full (status {status})"
            except (OSError, HTTPException) as error:
                cause = getattr(error, "strerror", None) or type(error).__name__
                fault = f"cannot be reached ({cause})"
            if (waited := time.monotonic() - start) >= self._patience:
                # Taking leave of the others must not wait all over again.
                self._patience = 0
                raise RunError(f"The relay {fault}. Check its address and that it is running.")
            pause(waited + 0.2)

    def _exchange(
        self, connection: HTTPConnection, method: str, path: str, body: bytes | None
    ) -> tuple[int, bytes]:
        try:
            if connection.sock is None:
                connection.connect()
                connection.sock.settimeout(self._timeout + _LONGEST_WAIT)  # type: ignore[attr-defined]
            connection.request(method, f"{self._base}/v1/{path}", body)
            with connection.getresponse() as reply:
                message = reply.read(MAX_JOINT_MESSAGE_BYTES + 1)
                if len(message) > MAX_JOINT_MESSAGE_BYTES:
                    raise oversized()
                return reply.status, message
        except BaseException:
            # An exchange that was cut short leaves the connection out of step.
            connection.close()
            raise
