"""Ed25519 signatures, in a JSON envelope of which no byte can change."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import BaseModel, ValidationError

from costlab.core.schema import InputError, read_text

KEY_VARIABLE = "COSTLAB_SIGNING_KEY"
HEAD = re.compile(rb'\{"key":"([0-9a-f]{64})","signature":"([0-9a-f]{128})","signed":')


class Signer:
    def __init__(self, secret: str) -> None:
        if not re.fullmatch(r"[0-9a-f]{64}", secret):
            raise InputError("A signing key is the 64 hex digits that `gate init` wrote.")
        self.secret = secret
        self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(secret))
        self.public = self._key.public_key().public_bytes_raw().hex()

    @classmethod
    def new(cls) -> Signer:
        return cls(Ed25519PrivateKey.generate().private_bytes_raw().hex())

    @classmethod
    def find(cls, file: Path) -> Signer:
        given = os.environ.get(KEY_VARIABLE, "").strip()
        if not (given or file.exists()):
            raise InputError(f"There is no signing key. Set {KEY_VARIABLE}, or put it in {file}.")
        return cls(given or read_text(file).strip())

    def seal(self, record: BaseModel) -> bytes:
        body = record.model_dump_json().encode()
        signature = self._key.sign(body).hex()
        return f'{{"key":"{self.public}","signature":"{signature}","signed":'.encode() + body + b"}"


def unseal[Model: BaseModel](model: type[Model], sealed: bytes, trusted: Collection[str]) -> Model:
    """Nothing is parsed until its signature holds."""
    head = HEAD.match(sealed)
    if not (head and sealed.endswith(b"}")):
        raise InputError("it is cut off, edited or not signed." if sealed else "it is empty.")
    key, signature = (part.decode() for part in head.groups())
    if key not in trusted:
        raise InputError("it is signed by a key that is not in the registry.")
    body = sealed[head.end() : -1]
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(
            bytes.fromhex(signature), body
        )
        return model.model_validate_json(body)
    except InvalidSignature:
        raise InputError("it was cut off or edited after it was signed.") from None
    except ValidationError:
        raise InputError("it is not in a format that this release of costlab reads.") from None
