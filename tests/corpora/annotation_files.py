"""Annotation files as other programs write them. A tier is a list of (start, end, text), in seconds."""

from praatio import textgrid
from pympi import Elan

SAID = [(0.5, 2.0, 'ŋá "bo" & <ko>'), (3.25, 5.0, "so it is")]
MEANT = [(0.5, 2.0, "the dog"), (3.25, 5.0, "it ran")]


def eaf(path, tiers, links=(), speakers=None, dependent=None):
    """`dependent` gives a tier's parent and its texts, one for each of the parent's annotations."""
    file = Elan.Eaf()
    for link in links:
        file.add_linked_file(**{"mimetype": "audio/x-wav", **link})
    for name, entries in tiers.items():
        file.add_tier(name, part=(speakers or {}).get(name))
        for start, end, text in entries:
            file.add_annotation(name, round(1000 * start), round(1000 * end), text)
    file.add_linguistic_type("associated", "Symbolic_Association", timealignable=False)
    for name, (parent, texts) in (dependent or {}).items():
        file.add_tier(name, "associated", parent)
        for (start, end, _), text in zip(tiers[parent], texts, strict=False):
            file.add_ref_annotation(name, parent, round(500 * (start + end)), text)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(Elan.to_string(file), encoding="utf-8")
    return path


def grid(path, tiers, form="long_textgrid", encoding="utf-8"):
    file = textgrid.Textgrid()
    for name, entries in tiers.items():
        file.addTier(textgrid.IntervalTier(name, entries, 0, 20))
    path.parent.mkdir(parents=True, exist_ok=True)
    file.save(str(path), form, includeBlankSpaces=True)
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding)
    return path


SRT = """\
1
00:00:00,500 --> 00:00:02,000
<i>ŋá "bo"</i>
& <ko>

2
00:00:03,250 --> 00:00:05,000
{\\an8}so it is
"""

VTT = """\
WEBVTT

NOTE checked twice

first
00:00.500 --> 00:02.000 align:start
<v Ann>ŋá "bo" &amp; &lt;ko&gt;

00:00:03.250 --> 00:00:05.000
<v.loud Bob>so <00:00:04.000><c>it</c> is</v>
"""

LABELS = '0.500000\t2.000000\tŋá "bo" & <ko>\n\\\t100.0\t900.0\n3,250000\t5,000000\tso it is\n'

CHAT = """\
@UTF8
@Begin
@Languages:\teng
@Participants:\tCHI Ann Target_Child, MOT Mother
@ID:\teng|home|CHI|3;02.|female|||Target_Child|||
@ID:\teng|home|MOT|||||Mother|||
@Media:\ttalk, audio
*CHI:\t<I want> [/] I want &-um
\tice+cream &=laughs . \x15500_2000\x15
%eng:\tnot speech
*MOT:\t(be)cause you goed [: went] ? \x153250_5000\x15
*CHI:\txxx here . \x156000_7000\x15
@End
"""
