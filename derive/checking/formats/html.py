"""The report as a page that needs no script, font or network."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from derive.checking.claim import Claim
from derive.checking.formats.mathml import typeset
from derive.checking.formats.wording import evidence, headline, line_of, summary

_STYLE = """
.derive { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: auto; }
.derive h2 { font-size: 1.1rem; margin-top: 2rem; overflow-wrap: anywhere; }
.derive .claim { display: grid; grid-template-columns: 7rem minmax(0, 1fr); padding: .6rem;
  border-top: 1px solid #8884; border-left: 4px solid #8886; }
.derive .proved, .derive .tested { border-left-color: #2a9d5c; }
.derive .unchecked { border-left-color: #d9a400; }
.derive .failed { border-left-color: #d33; background: #dd333318; }
.derive .failed .headline { font-weight: 600; opacity: 1; }
.derive .place, .derive .headline { opacity: .7; }
.derive .formula { overflow: auto hidden; padding: .4rem 0; }
.derive math { font-size: 1.2rem; }
.derive [mathvariant^=bold] { font-weight: bold; }
.derive p { margin: .2rem 0; overflow-wrap: anywhere; }
.derive pre { margin: .4rem 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.derive mark { color: inherit; background: #dd333340; }
"""
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>derive check</title>
"""


def render(claims: Sequence[Claim]) -> str:
    return f"{_HEAD}{fragment(claims)}</html>\n"


def fragment(claims: Sequence[Claim]) -> str:
    """Return the report as embeddable HTML: the errors first, then every claim in the order of its file."""
    errors = [claim for claim in claims if claim.failed]
    sections = [
        f"<h2>{title}{escape(file)}</h2>\n{''.join(map(_row, group))}"
        for title, chosen in (("Errors in ", errors), ("All claims in ", claims))
        for file, group in groupby(chosen, key=lambda claim: claim.file)
    ]
    body = f"<p><strong>{summary(claims)}</strong></p>\n{''.join(sections)}"
    return f'<style>{_STYLE}</style>\n<div class="derive tex2jax_ignore mathjax_ignore">{body}</div>\n'


def _row(claim: Claim) -> str:
    link = claim.latex or f"{claim.lhs} {claim.relation if claim.rhs else ''} {claim.rhs}"
    return (
        f'<div class="claim {claim.verdict}{" failed" * claim.failed}"><div class="place">{line_of(claim)}</div><div>'
        f'<div class="formula">{typeset(link)}</div><p class="headline">{escape(headline(claim))}</p>'
        f"{_details(claim) if claim.failed or claim.verdict == 'wrong' else ''}</div></div>\n"
    )


def _details(claim: Claim) -> str:
    start, end = claim.underline
    before, marked, after = map(escape, (claim.excerpt[:start], claim.excerpt[start:end], claim.excerpt[end:]))
    lines = [
        f"<pre>{before}<mark>{marked}</mark>{after}</pre>",
        *(f"<p>{escape(note)}</p>" for note in evidence(claim)),
    ]
    if claim.suggestion:
        lines.append(f"<p>try: {typeset(claim.suggestion)} &emsp; <code>{escape(claim.suggestion)}</code></p>")
    return "".join(lines)
