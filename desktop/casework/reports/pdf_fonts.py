"""Embed the glyphs that a PDF uses, with the text that each stands for, so that it can be searched and copied.

reportlab's own fonts map one character to one glyph, which cannot describe shaped text such as Arabic.
"""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import uharfbuzz
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName, PDFStream, PDFString, PDFZCompress

from casework.reports import fonts

_TO_UNICODE = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end"""
_MOST_IN_A_CMAP_SECTION = 100
_SYMBOLIC = 4


class EmbeddedFont:
    """One font of one PDF. A glyph gets a code for each text and advance that it is used with."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._font = fonts.load(name)
        self._codes: dict[tuple[int, str, int], int] = {(0, "\ufffd", 0): 0}
        self._operands: dict[fonts.Glyph, str] = {}

    def operators(self, glyphs: Sequence[fonts.Glyph], size: float, x: float, y: float) -> str:
        """Return the PDF operators that draw the glyphs from a point on their baseline."""
        shown = "".join(self._operands.get(glyph) or self._operand(glyph) for glyph in glyphs)
        parts = [f"BT /{self.name} 1 Tf {size:.2f} 0 0 {size:.2f} {x:.2f} {y:.2f} Tm [{shown.replace('><', '')}] TJ ET"]
        scale = size / fonts.EM
        for glyph in glyphs:
            number, _, advance, right, up = glyph
            if _is_set_aside(glyph):
                place = f"{scale:.5f} 0 0 {scale:.5f} {x + right * scale:.2f} {y + up * scale:.2f} cm"
                parts.append(f"q {place} {outline(self.name, number)} Q")
            x += advance * scale
        return " ".join(parts)

    def embed(self, file: Any) -> None:
        """Add the font to reportlab's document. Call it after all text is drawn."""
        wanted = uharfbuzz.SubsetInput()
        wanted.glyph_set.update({glyph for glyph, _, _ in self._codes})
        wanted.drop_table_tag_set.update({int.from_bytes(tag) for tag in (b"GSUB", b"GPOS", b"GDEF")})
        wanted.flags = uharfbuzz.SubsetFlags.NO_HINTING | uharfbuzz.SubsetFlags.NOTDEF_OUTLINE
        plan = uharfbuzz.SubsetPlan(self._font.face, wanted)
        program, renumbered = plan.execute().blob.data, dict(plan.old_to_new_glyph_mapping.items())
        prefix = "".join(chr(ord("A") + byte % 26) for byte in hashlib.sha256(program).digest()[:6])
        name = PDFName(f"{prefix}+{self._font.face.get_name(uharfbuzz.OTNameIdPredefined.POSTSCRIPT_NAME)}")
        extents = self._font.get_font_extents("ltr")
        descriptor = _dictionary(
            Type="/FontDescriptor",
            FontName=name,
            Flags=_SYMBOLIC,
            FontBBox=PDFArray([-fonts.EM, extents.descender, 2 * fonts.EM, extents.ascender]),
            ItalicAngle=0,
            Ascent=extents.ascender,
            Descent=extents.descender,
            CapHeight=720,
            StemV=80,
            FontFile2=_stream(file, program, Length1=len(program)),
        )
        glyphs = _dictionary(
            Type="/Font",
            Subtype="/CIDFontType2",
            BaseFont=name,
            CIDSystemInfo=_dictionary(Registry=PDFString("Adobe"), Ordering=PDFString("Identity"), Supplement=0),
            FontDescriptor=file.Reference(descriptor),
            W=PDFArray([0, PDFArray([advance for _, _, advance in self._codes])]),
            CIDToGIDMap=_stream(file, b"".join(renumbered[glyph].to_bytes(2) for glyph, _, _ in self._codes)),
        )
        font = _dictionary(
            Type="/Font",
            Subtype="/Type0",
            BaseFont=name,
            Encoding="/Identity-H",
            DescendantFonts=PDFArray([file.Reference(glyphs)]),
            ToUnicode=_stream(file, self._to_unicode().encode()),
        )
        file.idToObject["BasicFonts"].dict[self.name] = file.Reference(font)

    def _operand(self, glyph: fonts.Glyph) -> str:
        number, text, advance, right, _ = glyph
        if not text:
            return f"{-advance} "
        if _is_set_aside(glyph):
            number, right = self._font.get_nominal_glyph(ord(" ")), 0
        code = self._codes.setdefault((number, text, advance), len(self._codes))
        self._operands[glyph] = f"{-right}<{code:04X}>{right} " if right else f"<{code:04X}>"
        return self._operands[glyph]

    def _to_unicode(self) -> str:
        pairs = [f"<{code:04X}> <{text.encode('utf-16-be').hex()}>" for (_, text, _), code in self._codes.items()]
        parts = (pairs[at : at + _MOST_IN_A_CMAP_SECTION] for at in range(0, len(pairs), _MOST_IN_A_CMAP_SECTION))
        return _TO_UNICODE.format("\n".join("\n".join([f"{len(x)} beginbfchar", *x, "endbfchar"]) for x in parts))


def _dictionary(**entries: object) -> PDFDictionary:
    return PDFDictionary(entries)


def _stream(file: Any, content: bytes, **entries: object) -> object:
    return file.Reference(PDFStream(_dictionary(**entries), content, [PDFZCompress]))


def _is_set_aside(glyph: fonts.Glyph) -> bool:
    """Return whether a glyph is drawn as an outline, with a blank in its place in the text.

    Viewers take a raised or lowered glyph, such as a vowel sign, for the start of another word or line.
    """
    _, text, advance, right, up = glyph
    return bool(up or not text or (right and not advance))


@cache
def outline(font: str, glyph: int) -> str:
    """Return the PDF operators that fill a glyph, in 1/1000 em."""
    steps: list[str] = []
    pen = uharfbuzz.DrawFuncs()
    pen.set_move_to_func(lambda x, y, _: steps.append(f"{x:.0f} {y:.0f} m"))
    pen.set_line_to_func(lambda x, y, _: steps.append(f"{x:.0f} {y:.0f} l"))
    pen.set_cubic_to_func(lambda *points: steps.append(" ".join(f"{each:.0f}" for each in points[:6]) + " c"))
    fonts.load(font).draw_glyph(glyph, pen, None)
    return " ".join([*steps, "f"]) if steps else ""
