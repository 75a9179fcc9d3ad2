"""Choose one of the report's own fonts for each character, and turn text into that font's glyphs."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

import uharfbuzz

from casework.records.formatting import visible
from casework.reports.styles import styles
from casework.system.home import resource

# A glyph's number, the text that it stands for, its advance, and its offsets to the right and up, in 1/1000 em.
Glyph = tuple[int, str, int, int, int]
EM = 1000
# The fixed-width font would otherwise draw `!=` and `->` as other signs, and a log must read as it was written.
_PLAIN_FEATURES = {"calt": False, "liga": False}


@cache
def load(name: str) -> Any:
    """Return the HarfBuzz font that has this name in `styles.toml`."""
    font = uharfbuzz.Font(uharfbuzz.Face(resource(styles()["fonts"][name]["file"]).read_bytes()))
    font.scale = EM, EM
    return font


def printable(text: str) -> str:
    """Return the text with a code point in place of each character that is hidden or that no font has."""
    if text.isascii():
        return visible(text)
    return "".join(c if _font_with(c, "regular") else f"⟨U+{ord(c):04X}⟩" for c in visible(text))


def by_font(text: str, wanted: str) -> Iterator[tuple[str, int]]:
    """Divide printable text among the fonts. Yield the name of each part's font, and the part's length."""
    if text.isascii():
        yield wanted, len(text)
        return
    names: list[str] = []
    for character in text:
        # An accent can be placed only by the font of its letter.
        follows = names and is_mark(character) and load(names[-1]).get_nominal_glyph(ord(character))
        names.append(names[-1] if follows else _font_with(character, wanted))
    for name, part in groupby(names):
        yield name, len(list(part))


def is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def shape(text: str, font: str, language: str, *, right_to_left: bool) -> list[tuple[int, Glyph]]:
    """Return the glyphs of a text in reading order, each with the position of the first character that it draws."""
    buffer = uharfbuzz.Buffer()
    buffer.add_codepoints(list(map(ord, text)))
    buffer.direction, buffer.language = "rtl" if right_to_left else "ltr", language
    buffer.cluster_level = uharfbuzz.BufferClusterLevel.MONOTONE_CHARACTERS
    buffer.guess_segment_properties()
    uharfbuzz.shape(load(font), buffer, None if font in _script_fonts() else _PLAIN_FEATURES)
    shaped = list(zip(buffer.glyph_infos, buffer.glyph_positions, strict=True))[:: -1 if right_to_left else 1]
    clusters = [(start, list(same)) for start, same in groupby(shaped, key=lambda pair: pair[0].cluster)]
    glyphs: list[tuple[int, Glyph]] = []
    for (start, cluster), end in zip(clusters, [*(start for start, _ in clusters[1:]), len(text)], strict=True):
        # Where several glyphs draw some characters together, each stands for one, and the last for the rest.
        spare = max(len(cluster) - (end - start), 0)
        last = start - spare + len(cluster) - 1
        for index, (info, place) in enumerate(cluster, start - spare):
            own = text[index : end if index == last else index + 1] if index >= start else ""
            glyph = info.codepoint, own, place.x_advance, place.x_offset, place.y_offset
            if right_to_left and len(own) > 1:
                glyphs += [(start, part) for part in _one_for_each_letter(glyph, font)]
            else:
                glyphs.append((start, glyph))
    return glyphs


def _one_for_each_letter(ligature: Glyph, font: str) -> list[Glyph]:
    """Return a right-to-left ligature with a blank glyph for each letter but its last.

    PDF viewers disagree about the order of the letters of one glyph, so a word that holds one could not be found.
    """
    number, text, advance, right, up = ligature
    blank, share = load(font).get_nominal_glyph(ord(" ")), advance // len(text)
    last = number, text[-1], advance - share * (len(text) - 1), right, up
    return [*((blank, letter, share, 0, 0) for letter in text[:-1]), last]


@cache
def _script_fonts() -> frozenset[str]:
    return frozenset(name for name, font in styles()["fonts"].items() if "ranges" in font)


@cache
def _font_with(character: str, wanted: str) -> str:
    """Return the name of the best font that has the character, or "" if none has it."""
    fonts, code = styles()["fonts"], ord(character)
    # Inter keeps alternative shapes of its letters at private code points, which mean something else in a log.
    if unicodedata.category(character) == "Co":
        return ""
    scripts = [name for name, font in fonts.items() if any(a <= code <= b for a, b in font.get("ranges", ()))]
    bold = [fonts[name]["bold"] for name in scripts if "bold" in fonts[name]] if wanted == "bold" else []
    candidates = wanted, "regular", "mono", *bold, *scripts
    return next((name for name in candidates if load(name).get_nominal_glyph(code)), "")
