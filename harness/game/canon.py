"""One spelling for each JSON value, so that equal content has equal digests."""

from hashlib import sha256

import orjson


def canon(value: object) -> bytes:
    """Return UTF-8 JSON with sorted keys, no padding and non-ASCII text unescaped."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def digest(value: object, length: int = 12) -> str:
    return sha256(canon(value)).hexdigest()[:length]
