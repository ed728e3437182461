"""A score as the plain text that `score` and `evaluate` print."""

from typing import Any

from speechada.scoring.diacritics import without_diacritics
from speechada.scoring.errors import Score


def figures(score: Score, metric: str, convention: str, bare: bool = False) -> dict[str, Any]:
    """As `--json` prints them. `bare` adds the rate without diacritics."""
    more = {"error_rate_without_diacritics": without_diacritics(score, metric).error_rate} if bare else {}
    return score.summary(metric) | {"convention": convention} | more


def describe(score: Score, metric: str, convention: str = "", bare: bool = False) -> str:
    """`convention` says how the tokens were prepared, such as a `PhoneMap.convention`."""
    rows = {
        "substitutions": score.substitutions,
        "deletions": score.deletions,
        "insertions": score.insertions,
        "reference length": score.reference_length,
        "utterances": score.utterances,
    }
    headline = f"{metric} {score.error_rate:.2f}%" + (f" ({convention})" if convention else "")
    if bare:
        headline += f"\n{metric} {without_diacritics(score, metric).error_rate:.2f}% without diacritics"
    return "\n".join([headline, *(f"  {name:<16} {count:>8}" for name, count in rows.items())])
