"""What the readers return: a file's tiers as it gives them, with nothing yet taken for the transcript."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Annotation:
    start: float
    """In seconds. An annotation that has no times starts and ends at 0."""
    end: float
    text: str
    line: int


@dataclass(eq=False, slots=True)
class Tier:
    name: str
    annotations: list[Annotation] = field(default_factory=list)
    speaker: str = ""
    """Who the file says is speaking, apart from the tier's name."""
    is_speech: bool = False
    """Whether the format itself says so. ELAN's and Praat's tiers may hold anything."""
    type: str = ""
    """ELAN's linguistic type."""
    parent: "Tier | None" = None
    columns: dict[str, str] = field(default_factory=dict)
    """What else is known of the speaker, such as `age`."""

    @property
    def texts(self) -> list[str]:
        return [annotation.text for annotation in self.annotations if annotation.text]

    @property
    def ancestors(self) -> list["Tier"]:
        found: list[Tier] = []
        tier = self.parent
        while tier and tier not in found:
            found.append(tier)
            tier = tier.parent
        return found


@dataclass(frozen=True, slots=True)
class Link:
    """A recording that the file names. The path may be another computer's."""

    path: str
    offset: float = 0.0
    """The second of the recording at which the annotations' time starts."""


@dataclass(slots=True)
class AnnotationFile:
    tiers: list[Tier]
    links: list[Link] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
