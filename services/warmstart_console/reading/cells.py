"""What the text of one cell means. Each function raises ValueError to say what is wrong."""

import re
import unicodedata

from warmstart.limits import ID_LENGTH

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'\s]\d{3})+")
_YES, _NO = ("true", "yes", "y", "t"), ("false", "no", "n", "f")


def identifier(text: str | None) -> str:
    if not text:
        raise ValueError("is empty")
    if len(text) > ID_LENGTH:
        raise ValueError(f"is longer than {ID_LENGTH} characters")
    return text


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(_in_ascii(text)))


def number(text: str | None) -> float:
    """
    >>> number("3,5"), number("−2")
    (3.5, -2.0)
    """
    if not text:
        raise ValueError("is empty")
    if not is_number(text):
        raise ValueError("is not a number")
    return float(_in_ascii(text).replace(",", "."))


def _in_ascii(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().replace("−", "-")


def count(text: str | None) -> float:
    """A count is whole, so a mark before three digits parts its thousands.

    >>> count("2,629"), count("2.629"), count("68.0")
    (2629.0, 2629.0, 68.0)
    """
    value = number(re.sub(r"\D", "", text) if text and _THOUSANDS.fullmatch(text) else text)
    if value < 0 or not value.is_integer():
        raise ValueError("is not a whole number of 0 or more")
    return value


def share(text: str | None) -> float:
    """
    >>> share("2.5%"), share("0,025"), share("TRUE")
    (0.025, 0.025, 1.0)
    """
    text = (text or "").lower()
    if text in _YES + _NO:
        return float(text in _YES)
    value = number(text[:-1]) / 100 if text.endswith("%") else number(text)
    if not 0 <= value <= 1:
        raise ValueError("is not between 0 and 1")
    return value


def flag(text: str | None, empty: bool) -> bool:
    if not text:
        return empty
    if text.lower() not in (*_YES, *_NO, "0", "1", "0.0", "1.0"):
        raise ValueError("is neither true nor false")
    return bool(share(text))
