"""Extracts the text that a reader of a page would see, with one block on each line."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree  # type: ignore[import-untyped]
from w3lib.encoding import html_to_unicode

from harness.citations.results import PageError

MAX_DEPTH = 1000
_ACTIVE = re.compile("script|noscript|form|button|a|i?frame")
_UNSEEN = re.compile("script|style|template|noscript|iframe|rt|rp")
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|br|button|caption|center|d[dlt]|details|div|fieldset"
    "|figcaption|figure|footer|form|h[1-6r]|header|legend|li|main|nav|[ou]l|option|p|pre|section"
    "|summary|table|title|tr"
)
_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


@dataclass(frozen=True)
class Page:
    text: str
    is_active: bool = False
    """The page has a script, a form, a link or a frame, which may lead a reader to other text."""
    redirects: bool = False
    """The page's markup sends a browser on to another address."""


def read_page(body: bytes, content_type: str) -> Page:
    kind = content_type.partition(";")[0].strip().lower()
    if kind and not kind.startswith("text/") and not kind.endswith(("/xml", "+xml", "json")):
        raise PageError("unreadable", f"not text ({kind})")
    text = "\0" if body.startswith(b"%PDF-") else html_to_unicode(content_type, body)[1]
    if "\0" in text[:1000]:
        raise PageError("unreadable", "not text")
    if not kind or kind.endswith("ml"):
        return read_html(text)
    paragraphs = (" ".join(lines.split()) for lines in re.split(r"\n[ \t\r]*\n", text))
    return Page("\n".join(paragraphs))


def read_html(html: str) -> Page:
    parser = etree.HTMLParser(target=_TextCollector(), encoding="utf-8")
    parser.feed(html.encode(errors="replace") or b" ")
    page: Page = parser.close()
    return page


class _TextCollector:
    """Collects text from lxml's events.

    Building a tree can take quadratic time on hostile markup.
    """

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.starts: list[int] = []
        """The index in `pieces` at which each open element began."""
        self.last_link = -1
        self.is_active = self.redirects = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self.starts) > MAX_DEPTH:
            raise PageError("unreadable", "the markup is nested too deeply")
        self.is_active |= bool(_ACTIVE.fullmatch(tag))
        if tag == "meta" and attributes.get("http-equiv", "").lower() == "refresh":
            self.is_active = True
            self.redirects |= bool(re.search(r"[;,]\s*\S", attributes.get("content", "")))
        self.starts.append(len(self.pieces))
        if tag == "a":
            self.last_link = len(self.pieces)
        self.pieces.append(_separator(tag))

    def data(self, text: str) -> None:
        self.pieces.append(text.replace("\n", " "))

    def end(self, tag: str) -> None:
        start = self.starts.pop() if self.starts else len(self.pieces)
        if _UNSEEN.fullmatch(tag):
            del self.pieces[start:]
        elif tag == "sup" and len(self.pieces) - start < 30:
            text = "".join(self.pieces[start:])
            self.pieces[start:] = [_superscript(text, is_link=self.last_link > start)]
        self.pieces.append(_separator(tag))

    def close(self) -> Page:
        lines = (" ".join(line.split()) for line in "".join(self.pieces).split("\n"))
        return Page("\n".join(filter(None, lines)), self.is_active, self.redirects)


def _separator(tag: str) -> str:
    if tag in ("td", "th"):
        return " | "
    return "\n" if _BLOCK.fullmatch(tag) else ""


def _superscript(text: str, is_link: bool) -> str:
    """Return a superscript's text, dropping a reference.

    Digits stay raised: they may be a power.
    """
    if len(text) > 40:
        return text
    if is_link or re.fullmatch(r"[a-z]|:\s*[\d\s,–-]+", text.strip()):
        return " "
    return text.translate(_RAISED) if re.fullmatch(r"[\d\s,−-]+", text) else text
