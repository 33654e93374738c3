"""Signatures in sacreBLEU's manner: equal signatures and equal files give equal numbers."""

import hashlib
import hmac
import json
from collections.abc import Mapping
from urllib.parse import quote

from scoring.kinds.scorer import Scorer
from scoring.settings import DEFINITIONS_VERSION, Settings

_DIGITS = 12


def digest_gold(scorer: Scorer) -> str:
    """Digest the gold as it is used, so that a file's format and unrated rows do not count."""
    # Adding zero turns -0.0 into 0.0.
    used = json.dumps(scorer.layout).encode() + (scorer.gold + 0.0).astype("<f8").tobytes()
    if split := scorer.settings.split:
        # Keyed, so that nobody can try out guesses at which segments are public.
        return hmac.new(split.secret.encode(), used, "sha256").hexdigest()[:_DIGITS]
    return hashlib.sha256(used).hexdigest()[:_DIGITS]


def pair_signature(gold_digest: str, settings: Settings) -> str:
    excluded = ",".join(quote(name, safe="") for name in settings.exclude_systems)
    scope = f"exclude:{excluded or 'none'}"
    if settings.exclude_segments:
        scope += f"|excluded_segments:{len(settings.exclude_segments)}"
    return _join(settings, gold_digest, scope)


def overall_signature(
    signatures: Mapping[str, str], settings: Settings, pooled: bool = False
) -> str:
    """The digest covers the pairs' own signatures, and so what each pair excludes."""
    digest = hashlib.sha256(json.dumps(sorted(signatures.items())).encode()).hexdigest()
    pairs = ",".join(quote(pair, safe="") for pair in sorted(signatures))
    return _join(settings, digest[:_DIGITS], f"{'pooled' if pooled else 'pairs'}:{pairs or 'none'}")


def _join(settings: Settings, digest: str, scope: str) -> str:
    fields = [f"kind:{settings.kind}", f"primary:{settings.primary}"]
    if settings.protocol:
        fields.append(f"protocol:{settings.protocol}")
    fields += [f"{name}:{value}" for name, value in settings.overrides.items()]
    fields += [f"gold:{digest}", scope]
    if settings.domain:
        fields.append(f"domain:{quote(settings.domain, safe='')}")
    if split := settings.split:
        fields.append(f"split:{'public' if split.public else 'remaining'},{split.share:g}")
    fields += [f"K:{settings.permutations}", f"resamples:{settings.resamples}"]
    return "|".join([*fields, f"seed:{settings.seed}", f"version:{DEFINITIONS_VERSION}"])
