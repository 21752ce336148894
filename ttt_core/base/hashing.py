"""Names for content."""

import hashlib
import json
from typing import Any

import numpy as np


def content_hash(*parts: Any) -> str:
    """SHA-256 over arrays and anything that JSON can hold."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode() + part.tobytes())
        else:
            digest.update(json.dumps(part, sort_keys=True).encode() + b"\n")
    return digest.hexdigest()
