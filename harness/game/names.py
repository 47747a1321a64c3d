"""Names as ids. An id is one harmless path component, and different names keep different ids."""

import re
import unicodedata
from functools import lru_cache
from hashlib import sha256

_PLAIN = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,78}[A-Za-z0-9])?")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
DIGEST = re.compile(r"-[0-9a-f]{12}\b")
"""A digest ends the id of a name that is unsafe as a file's name, such as one in Cyrillic."""
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_SEPARATORS = re.compile(r"[\s.,:!?()\"“”_–—-]+")


@lru_cache(maxsize=2**14)
def fold(name: str) -> str:
    """Return a name without its case, Latin accents and punctuation."""
    letters = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", name.casefold()))
    return _SEPARATORS.sub(" ", re.sub("['’]", "", letters)).strip()


@lru_cache(maxsize=2**10)
def slug(name: str) -> str:
    """Return a subject's id: `Ada Lovelace` gives `ada-lovelace`."""
    return safe_name(fold(name).replace(" ", "-"))


def safe_name(name: str) -> str:
    """Return the name itself if every file system accepts it, else a stem with a digest."""
    if _PLAIN.fullmatch(name) and not _DEVICE.fullmatch(name):
        return name
    stem = "-".join(re.findall(r"[A-Za-z0-9]+", name))[:48].rstrip("-") or "id"
    return f"{stem}-{sha256(name.encode(errors='backslashreplace')).hexdigest()[:12]}"
