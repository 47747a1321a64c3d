"""The token and the seeds that make rounds differ. Neither depends on the subject."""

from base64 import b32encode
from hashlib import sha256

from harness.game.canon import canon


def variation_token(base_seed: int, number: int) -> str:
    return b32encode(_hash("prompt-nonce", base_seed, trial_number=number)).decode()[:8]


def turn_seed(base_seed: int, number: int, turn: int) -> int:
    hashed = _hash("seed", base_seed, trial_number=number, turn_number=turn)
    return int.from_bytes(hashed[:8], "big") % 2**31


def _hash(purpose: str, base_seed: int, **place: int) -> bytes:
    fields = {"base_seed": base_seed, "domain": f"deep20-guesser-{purpose}-v1", **place}
    return sha256(canon(fields)).digest()
