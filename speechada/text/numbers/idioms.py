"""The words that speakers put around numbers, and that the spelling libraries lack."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Idioms:
    """Alternatives are parted by `|`."""

    to: str = ""
    """In `5-10`."""
    point: str = ""
    half: str = ""
    """For the `.5` of `3.5`."""
    cents: str = ""
    and_: str = ""
    """Between dollars and cents."""
    hour: str = ""
    """After the hour of `3:30`."""
    minute: str = ""
    clock: tuple[tuple[str, str], ...] = ()
    """A pattern of minutes, and a phrase with the hour `h`, the `next`, the minutes `m` or the `rest`."""
    fraction: str = "{top} {nth}"
    """A phrase with the numerator `top`, and the denominator as the number `bottom` or the ordinal `nth`."""
    units: tuple[tuple[str, str], ...] = ()
    """A sign, and a phrase that is said for a number with it."""
    leads: dict[str, str] = field(default_factory=dict)
    """By a sign that stands ahead of a number, what is said for it."""
    variants: tuple[tuple[str, str], ...] = ()
    """A pattern in a reading, and what may be said in its place."""


_CHINESE = Idioms(
    to="到|至",
    hour="点|點",
    minute="分",
    clock=(("30", "{h}点半|{h}點半"), ("15", "{h}点一刻|{h}點一刻")),
    fraction="{bottom}分之{top}",
    units=(("%", "百分之{}"), ("¥", "{}元|{}块|{}塊"), ("$", "{}块|{}塊|{}美金|{}蚊"), ("°C", "{}度")),
    variants=(("〇", "零"), ("一(?= |$)", "幺"), ("^负", "零下"), ("^負", "零下")),
)
IDIOMS = {
    "en": Idioms(
        to="to|through",
        half="and a half",
        cents="cents|cent|pence|p",
        and_="and",
        clock=(
            ("00", "{h} o'clock"),
            ("15", "quarter past {h}|a quarter past {h}"),
            ("30", "half past {h}"),
            ("45", "quarter to {next}|a quarter to {next}"),
            ("[0-2].", "{m} past {h}"),
            ("[3-5].", "{rest} to {next}"),
        ),
        fraction="{top} {nth}|{top} {nth}s|{top} over {bottom}|{top} out of {bottom}",
        units=(("$", "{} bucks"), ("£", "{} quid"), ("¢", "{} cents|{} cent")),
        leads={
            "#": "number|",
            "No.": "number",
            "+": "plus",
            "=": "equals|is",
            "×": "times|by",
            "÷": "divided by",
        },
        variants=(
            (r"^one second$", "one half"),
            (r"^one half$", "half"),
            (r"(?<= )fourth(?=s?$)", "quarter"),
            (r"^one (?=hundred|thousand|[mb]illion|half|third|quarter|dollar|pound|euro)", "a "),
            (r"^minus", "negative"),
            (r"\b(\w+) \1 \1\b", r"triple \1"),
            (r"\b(\w+) \1\b", r"double \1"),
            (r"^zero (?=point)", ""),
            (r"^zero(?= point)", "nought"),
            (r"^zero$", "nil"),
            (r"\bzero\b", "oh"),
            (r"\boh\b", "o"),
        ),
    ),
    "de": Idioms(
        to="bis|zu",
        point="Punkt",
        half="einhalb",
        cents="Cent",
        and_="und",
        hour="Uhr",
        clock=(("15", "Viertel nach {h}"), ("30", "halb {next}"), ("45", "Viertel vor {next}")),
        fraction="{top} {nth}l",
        variants=(("zwei", "zwo"), ("^ein zweitel$", "ein halb"), ("^eins? einhalb", "anderthalb")),
    ),
    "fr": Idioms(
        to="à",
        point="point",
        half="et demi|et demie",
        cents="centimes",
        and_="et",
        hour="heures|heure",
        clock=(("15", "{h} heures et quart"), ("30", "{h} heures et demie")),
        units=(("%", "{} pour cent"), ("€", "{} d'euros"), ("$", "{} de dollars")),
        variants=(
            ("^un deuxième$", "un demi"),
            ("(?<= )troisièmes?$", "tiers"),
            ("(?<= )quatrième", "quart"),
        ),
    ),
    "es": Idioms(
        to="a",
        point="punto|con",
        half="y medio|y media",
        cents="centavos|céntimos",
        and_="con|y",
        hour="y|horas",
        clock=(("15", "{h} y cuarto"), ("30", "{h} y media"), ("45", "{next} menos cuarto")),
        units=(("%", "{} por ciento"), ("€", "{} de euros"), ("$", "{} de dólares")),
        variants=(("^un segundo$", "un medio"), ("(?<= )tercero", "tercio")),
    ),
    "pt": Idioms(
        to="a",
        point="ponto",
        half="e meio|e meia",
        cents="centavos|cêntimos",
        and_="e",
        hour="e|horas|horas e",
        minute="minutos",
        clock=(("30", "{h} e meia"),),
        units=(("%", "{} por cento"),),
    ),
    "it": Idioms(
        to="a",
        point="punto",
        half="e mezzo|e mezza",
        cents="centesimi",
        and_="e",
        hour="e",
        clock=(("15", "{h} e un quarto"), ("30", "{h} e mezza|{h} e mezzo")),
        units=(("%", "{} per cento"),),
    ),
    "nl": Idioms(
        to="tot|à",
        point="punt",
        half="en een half",
        cents="cent",
        and_="en",
        hour="uur",
        clock=(("15", "kwart over {h}"), ("30", "half {next}"), ("45", "kwart voor {next}")),
    ),
    "ru": Idioms(to="до", point="и|точка", half="с половиной", hour="часов|часа|час", minute="минут"),
    "cs": Idioms(point="celá|celé|celých", half="a půl"),
    "ar": Idioms(units=(("%", "{} في المائة"),), variants=(("مائة", "مئة"), ("ون\\b", "ين"))),
    "vi": Idioms(units=(("%", "{} phần trăm"),), variants=(("nghìn", "ngàn"),)),
    "pl": Idioms(to="do", half="i pół"),
    "tr": Idioms(point="nokta", half="buçuk", clock=(("30", "{h} buçuk"),)),
    "ja": Idioms(
        to="から",
        hour="時",
        minute="分",
        clock=(("30", "{h}時半"),),
        fraction="{bottom}分の{top}",
        units=(("%", "{}パーセント"), ("°C", "{}度")),
        variants=(("^千", "一千"), ("〇", "零"), ("〇", "ゼロ")),
    ),
    "ko": Idioms(
        to="에서", hour="시", minute="분", fraction="{bottom}분의 {top}", units=(("%", "{} 퍼센트|{} 프로"),)
    ),
    "zh": _CHINESE,
    "yue": _CHINESE,
}
