"""The secret under which visitors and lines are hashed. It lives in the home, not the store."""

import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from weipulse.errors import InputError
from weipulse.store.files import open_file

_KEY_BYTES = 32


def key_file(home: Path) -> Path:
    """The key's path. The first call makes the key."""
    path = home / "secrets" / "visitors.key"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            print(secrets.token_hex(_KEY_BYTES), file=draft, flush=True)
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path


def load_key(path: str) -> bytes:
    with open_file(path) as file, suppress(ValueError):
        if len(key := bytes.fromhex(file.read().decode())) == _KEY_BYTES:
            return key
    raise InputError(f"{path} does not hold {2 * _KEY_BYTES} hex digits. Restore it from a backup.")


def fingerprint(key: bytes, data: bytes | memoryview) -> str:
    """Keyed, because a short log's plain hash would let its addresses be guessed."""
    return hashlib.blake2b(data, key=key, digest_size=12).hexdigest()
