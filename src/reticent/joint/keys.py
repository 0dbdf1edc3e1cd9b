"""Keys, addresses and random streams that follow from a shared secret."""

import math
from hashlib import blake2b
from typing import TypeAlias

import numpy as np
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from numpy.typing import NDArray

Words: TypeAlias = NDArray[np.uint64]
Shape: TypeAlias = tuple[int, ...]

_ZEROS = memoryview(bytes(2**16))


def derive(secret: bytes, *purpose: object) -> bytes:
    return HKDF(hashes.SHA256(), 32, None, ascii(("reticent joint", *purpose)).encode()).derive(
        secret
    )


def address(secret: bytes, *purpose: object) -> str:
    return blake2b(
        ascii(purpose).encode(), digest_size=16, key=secret, person=b"address"
    ).hexdigest()


class Stream:
    """Random words that all who hold the key draw alike: AES-256 in counter mode."""

    def __init__(self, key: bytes) -> None:
        self._cipher = Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor()

    def words(self, shape: Shape) -> Words:
        size = 8 * math.prod(shape)
        # The cipher asks for room for one more block.
        drawn = np.empty(size + 16, np.uint8)
        for start in range(0, size, len(_ZEROS)):
            self._cipher.update_into(_ZEROS[: size - start], drawn.data[start:])
        return drawn[:size].view("<u8").reshape(shape)
