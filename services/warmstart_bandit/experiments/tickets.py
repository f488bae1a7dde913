"""A decision's id is a signed ticket that says all that its reward needs to know.

So a reward is counted without a look-up, and may overtake its decision.
"""

import hmac
import secrets
import struct
from binascii import a2b_base64, b2a_base64
from hashlib import blake2b
from itertools import count

import msgspec
from xxhash import xxh32_intdigest

from warmstart.errors import InvalidInputError
from warmstart.log.interface import route_of

LAYOUT = struct.Struct(">BIIBIdQ6s")
"""The format, the fields of `Ticket`, and a serial number: 36 bytes, then 12 of signature."""
FORMAT = 1
SIGNATURE_BYTES = 12
TO_URL, FROM_URL = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")


class Ticket(msgspec.Struct, frozen=True, gc=False):
    experiment: int
    epoch: int
    policy: int
    arm: int
    time: float
    user: int


def user_hash(user: str) -> int:
    """64 bits, of which the upper 32 are the route that Kafka gives the user as a key."""
    key = user.encode()
    return route_of(key) << 32 | xxh32_intdigest(key)


def route_of_user(hashed: int) -> int:
    return hashed >> 32


class Notary:
    def __init__(self, secret: str) -> None:
        self._keyed = blake2b(key=bytes.fromhex(secret), digest_size=SIGNATURE_BYTES)
        self._serials = count(secrets.randbits(47))

    def issue(self, ticket: Ticket) -> str:
        serial = next(self._serials).to_bytes(6)
        return self._seal(LAYOUT.pack(FORMAT, *msgspec.structs.astuple(ticket), serial)).decode()

    def read(self, decision: str) -> Ticket:
        given = decision.encode()
        try:
            content = a2b_base64(given.translate(FROM_URL))[: LAYOUT.size]
        except ValueError:
            content = b""
        # Comparing whole ids leaves each decision one spelling, and so one reward.
        if not hmac.compare_digest(self._seal(content), given):
            raise InvalidInputError("decision: no decision with this id was issued")
        return Ticket(*LAYOUT.unpack(content)[1:-1])

    def _seal(self, content: bytes) -> bytes:
        signature = self._keyed.copy()
        signature.update(content)
        return b2a_base64(content + signature.digest(), newline=False).translate(TO_URL)
