"""A relay as a mailbox. Every connection goes outwards, to the address that the user named."""

import time

import httpx

from reticent.core.errors import InputError
from reticent.core.limits import MAX_JOINT_MESSAGE_BYTES
from reticent.joint.errors import RunError, oversized
from reticent.joint.mailboxes import pause

_BUSY = (429, 502, 503, 504, 507)
_LONGEST_WAIT = 20.0
# A mistyped address should not cost the whole timeout.
_FIRST_CONTACT = 10.0


class Relay:
    def __init__(self, url: str, timeout: float) -> None:
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host or (base.port or 0) >= 2**16:
            raise InputError("A relay's address looks like http://HOST:PORT or https://HOST.")
        self._timeout, self._patience = timeout, min(timeout, _FIRST_CONTACT)
        self._client = httpx.Client(
            base_url=base,
            trust_env=False,
            timeout=httpx.Timeout(timeout + _LONGEST_WAIT, connect=_FIRST_CONTACT),
            headers={"accept-encoding": "identity"},
        )

    def put(self, address: str, message: bytes) -> None:
        self._ask("PUT", address, message)

    def peek(self, address: str) -> bytes | None:
        return self._ask("GET", address)

    def take(self, address: str, wait: float) -> bytes | None:
        return self._ask("DELETE", f"{address}?wait={min(wait, _LONGEST_WAIT):.3f}")

    def close(self) -> None:
        self._client.close()

    def _ask(self, method: str, path: str, body: bytes | None = None) -> bytes | None:
        start = time.monotonic()
        while True:
            try:
                with self._client.stream(method, f"v1/{path}", content=body) as reply:
                    if reply.status_code in (200, 204):
                        self._patience = self._timeout
                        return _body(reply) or None
                    if reply.status_code not in _BUSY:
                        raise RunError(
                            f"The relay answered with status {reply.status_code}. Check that the "
                            "address is that of `reticent joint relay`."
                        )
                    fault = f"is busy or full (status {reply.status_code})"
            except httpx.TransportError as error:
                fault = f"cannot be reached ({error or type(error).__name__})"
            if (waited := time.monotonic() - start) >= self._patience:
                # Taking leave of the others must not wait all over again.
                self._patience = 0
                raise RunError(f"The relay {fault}. Check its address and that it is running.")
            pause(waited + 0.2)


def _body(reply: httpx.Response) -> bytes:
    pieces, size = [], 0
    for piece in reply.iter_raw():
        if (size := size + len(piece)) > MAX_JOINT_MESSAGE_BYTES:
            raise oversized()
        pieces.append(piece)
    return b"".join(pieces)
