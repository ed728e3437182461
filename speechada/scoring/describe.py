"""A score as the plain text that `score` and `evaluate` print."""

from speechada.scoring.errors import Score


def describe(score: Score, metric: str, convention: str = "") -> str:
    """`convention` says how the tokens were prepared, such as a `PhoneMap.convention`."""
    rows = {
        "substitutions": score.substitutions,
        "deletions": score.deletions,
        "insertions": score.insertions,
        "reference length": score.reference_length,
        "utterances": score.utterances,
    }
    headline = f"{metric} {score.error_rate:.2f}%" + (f" ({convention})" if convention else "")
    return "\n".join([headline, *(f"  {name:<16} {count:>8}" for name, count in rows.items())])
