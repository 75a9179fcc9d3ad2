"""Find an expected value in a text, however it is written."""

import re
import unicodedata

_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_TIME = re.compile(r"\d\d:\d\d:\d\d")


def normalised(text: str) -> str:
    """Return the text case-folded and Unicode-normalised, without defanging, thousands separators or a time's marks."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = text.replace("[.]", ".").replace("[@]", "@").replace("\\_", "_")
    text = re.sub(r"(?<=\d)t(?=\d\d:\d\d)", " ", text)
    text = re.sub(r"(?<=\d\d:\d\d:\d\d)(?:\.\d+)?z?", "", text)
    return re.sub(r"(?<![\w.,-])\d{1,3}(,\d{3})+(?![\w]|,\d)", lambda found: found[0].replace(",", ""), text)


def position(value: str, text: str) -> int:
    """Return the position of a whole value in normalised text, or -1.

    So 36 is not found in 06:36:10, 10.0.0.36 or ws-36. A small number may be a word, and a time may lack its seconds.
    """
    value = normalised(value).strip()
    joins = "[.:]" if value.isdecimal() or _TIME.fullmatch(value) else "[.]"
    forms = [value, *(word for number, word in enumerate(_NUMBER_WORDS, 2) if str(number) == value)]
    forms += [value[:5]] if _TIME.fullmatch(value) else []
    found = re.search(rf"(?<![\w-])(?<!\d{joins})(?:{'|'.join(map(re.escape, forms))})(?![\w-]|{joins}\d)", text)
    return found.start() if found else -1
