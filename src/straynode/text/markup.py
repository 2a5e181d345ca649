"""Reduces e-mail, Markdown and HTML to their text, and leaves alone a text that is about them."""

import email
import html
import re
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.message import Message

import cmarkgfm
from cmarkgfm.cmark import Options
from selectolax.lexbor import LexborHTMLParser

# In a corpus with this share of HTML texts, a tag in a sentence is markup and not its subject.
HTML_SHARE = 0.05

_BLOCKS = (
    "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|td|th|table|h1|h2|h3|h4|h5|h6|pre|blockquote|section|"
    "article|header|footer|details|summary|center|body|html"
)
_INLINE = "a|b|i|u|em|strong|span|font|code|small|sub|sup"
_HIDDEN = (
    "head, script, style, template, [hidden], [style*='display:none'], [style*='display: none']"
)
_INVISIBLE = re.compile(r"[\s\u200b-\u200f\u2060\ufeff\xad]*")
_DOCUMENT = re.compile(
    rf"\s*<(?:!doctype|\?xml|!--|(?:{_BLOCKS}|span|font|head|meta|style)[\s/>])", re.I
)
_END = re.compile(rf"</(?:{_BLOCKS}|span|font)>\s*\Z|</(?:p|div)>\s*<|</html>", re.I)
_TAG = re.compile(rf"</(?:{_BLOCKS}|{_INLINE})>|(?<! )<br ?/?>|<br ?/?>(?! )", re.I)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,6}|#x[0-9a-fA-F]{2,5});")
_OPENING = re.compile(r"<([A-Za-z][^\s<>/]*)")
_NEEDS_NO_END = {"br", "hr", "p", "li", "tr", "td", "th", "img", "meta", "link", "input", "col"}
# One `#` also starts a comment in code.
_MARKDOWN = re.compile(r"^(?:#{2,6} \S|[-*] \[[ xX]\] |<!--|\*\*[^*\n]+\*\*:?\s*$)", re.M)
_HEADERS = re.compile(r"(?:[A-Za-z][\w-]*:.*\n(?:[ \t]+\S.*\n)*){2,}")
_SENDER = re.compile(r"^From:.*@", re.M | re.I)
_MAIL_HEADER = re.compile(r"^(?:Subject|To|Date|Message-ID|MIME-Version):", re.M | re.I)


def is_html_corpus(texts: list[str]) -> bool:
    found = sum(bool(_has_tag(text) or ("&" in text and _ENTITY.search(text))) for text in texts)
    return found >= max(3, HTML_SHARE * len(texts))


def to_plain(text: str, *, among_html: bool = False) -> str:
    """`text` itself if it has no markup, and empty if it has nothing else."""
    plain = _message(text) if "\n" in text else text
    if "<" in plain and _DOCUMENT.match(plain) and _END.search(plain) and not _is_markdown(plain):
        plain = _page(plain)
    elif _is_markdown(plain):
        options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_HARDBREAKS
        source = plain.encode(errors="replace").decode()
        plain = _page(
            cmarkgfm.markdown_to_html_with_extensions(source, options, ["table", "tasklist"])
        )
    elif among_html and _has_tag(plain):
        plain = _page(plain)
    elif among_html:
        plain = _ENTITY.sub(lambda entity: html.unescape(entity[0]), plain)
    return "" if _INVISIBLE.fullmatch(plain) else plain


def _has_tag(text: str) -> bool:
    return "<" in text and bool(_TAG.search(text))


def _is_markdown(text: str) -> bool:
    return "\n" in text and "</html>" not in text and bool(_MARKDOWN.search(text))


def _page(source: str) -> str:
    """A line for each block. A tag that nothing closes, as in `List<String>`, is text."""
    lower = source.lower()
    kept = {
        name: name.lower() in _NEEDS_NO_END or f"</{name.lower()}>" in lower
        for name in set(_OPENING.findall(source))
    }
    if not all(kept.values()):
        source = _OPENING.sub(lambda tag: tag[0] if kept[tag[1]] else f"&lt;{tag[1]}", source)
    tree = LexborHTMLParser(source)
    for node in reversed(tree.css(_HIDDEN)):  # children before their parents
        node.decompose()
    for node in tree.css(_BLOCKS.removesuffix("|body|html").replace("|", ",")):
        node.insert_before("\n")
        node.insert_after("\n")
    lines = (" ".join(line.split()) for line in tree.text().splitlines())
    return "\n".join(filter(None, lines))


def _message(text: str) -> str:
    """The subject and the body of an e-mail with its headers."""
    headers = _HEADERS.match(text)
    if not (headers and _SENDER.search(headers[0]) and _MAIL_HEADER.search(headers[0])):
        return text
    message = email.message_from_string(text)
    parts = [part for part in message.walk() if not part.get_filename()]
    kinds = ("text/plain", "text/html")
    bodies = [part for kind in kinds for part in parts if part.get_content_type() == kind]
    try:
        subject = str(message.get("Subject", ""))
        subject = str(make_header(decode_header(subject))) if "=?" in subject else subject
        body = next(filter(str.strip, map(_body, bodies)), "")
    except (LookupError, UnicodeError, HeaderParseError):  # it is not what its headers say
        return text
    return f"{subject}\n{body}".strip() if body else text


def _body(part: Message) -> str:
    """Unless it is in a transfer encoding, whoever read the table has decoded it already."""
    if str(part.get("Content-Transfer-Encoding")).strip().lower() in ("base64", "quoted-printable"):
        raw = part.get_payload(decode=True)
        assert isinstance(raw, bytes)
        body = raw.decode(part.get_content_charset("utf-8"), errors="replace")
    else:
        body = str(part.get_payload())
    return _page(body) if part.get_content_type() == "text/html" else body
