"""A user's text as LaTeX that pdfLaTeX can set without a package, wherever its own fonts have the characters."""

# ruff: noqa: RUF001

import re
import textwrap
import unicodedata

LONGEST_WORD = 24  # characters of a caption with no place to break the line


def _commands(characters: str, names: str, form: str) -> dict[str, str]:
    return {character: form % name for character, name in zip(characters, names.split(), strict=True)}


GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon"
REPLACEMENTS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    # After a row's end, these would be read as its options.
    **{character: f"{{{character}}}" for character in "[]*"},
    **_commands("~^\\<>|", "asciitilde asciicircum backslash less greater bar", r"\text%s{}"),
    **_commands(
        "–—‘’“”¡¿",
        "endash emdash quoteleft quoteright quotedblleft quotedblright exclamdown questiondown",
        r"\text%s{}",
    ),
    **_commands("€¥®™‰", "euro yen registered trademark perthousand", r"\text%s{}"),
    **_commands("ßæÆœŒøØłŁı…§¶†£©", "ss ae AE oe OE o O l L i dots S P dag pounds copyright", r"\%s{}"),
    **_commands(
        "ðÐþÞđĐŋŊ«»„",
        "dh DH th TH dj DJ ng NG guillemotleft guillemotright quotedblbase",
        r"{\fontencoding{T1}\selectfont\%s}",
    ),
    **_commands("αβγδεζηθικλμνξπρςστυφχψω", f"{GREEK} varphi chi psi omega", r"$\%s$"),
    **_commands(
        "ΓΔΘΛΞΠΣΥΦΨΩµϵϕℓ", "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega mu epsilon phi ell", r"$\%s$"
    ),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο‐‑", "ABEZHIKMNOPTXo--", strict=True)),
    **_commands("±∓×÷·•≤≥≠≈≡∼∝∞", "pm mp times div cdot bullet leq geq neq approx equiv sim propto infty", r"$\%s$"),
    **_commands(
        "→←↔↑↓∈∩∪∑√∂∇¬", "to gets leftrightarrow uparrow downarrow in cap cup Sigma surd partial nabla neg", r"$\%s$"
    ),
    **{"−": "$-$", "°": r"$^\circ$", "′": "$'$"},
    **_commands("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0 1 2 3 4 5 6 7 8 9 + -", "$^{%s}$"),
    **_commands("₀₁₂₃₄₅₆₇₈₉", "0 1 2 3 4 5 6 7 8 9", "$_{%s}$"),
}
ACCENTS = {
    **_commands("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308", "` ' ^ ~ = u . \"", r"\%s{%%s}"),
    **_commands("\u030a\u030b\u030c\u0323\u0327\u0331", "r H v d c b", r"\%s{%%s}"),
    "\u0326": r"\textcommabelow{%s}",
    "\u0328": r"{\fontencoding{T1}\selectfont\k{%s}}",
}


def _character(character: str) -> str:
    if character in REPLACEMENTS:
        return REPLACEMENTS[character]
    if unicodedata.category(character) == "Cc":
        return ""
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in ACCENTS:
        loses_dot = letter in "ij" and unicodedata.combining(marks[0]) == unicodedata.combining("\u0301")
        return ACCENTS[marks[0]] % (f"\\{letter}" if loses_dot else letter)
    return character


def for_latex(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return re.sub(r"(?<=-)(?=-)|(?<=[!?])(?=`)", "{}", escaped)  # TeX would join these pairs into one sign


def paragraph(text: str) -> str:
    """Running text, in which a line may also break within a word that is too long for a column."""
    words = (textwrap.wrap(word, LONGEST_WORD) for word in unicodedata.normalize("NFC", text).split())
    return " ".join(r"\allowbreak{}".join(map(for_latex, pieces)) for pieces in words)


def engine_note(latex: str) -> str:
    """What it takes to compile the LaTeX, if it still has characters that pdfLaTeX stops at. Otherwise nothing."""
    foreign = "".join(dict.fromkeys(character for character in latex if not character.isascii()))
    if not foreign:
        return ""
    return (
        f"This table needs XeLaTeX or LuaLaTeX, because pdfLaTeX has no font for {foreign[:8]}. "
        r"Add \usepackage{fontspec} and \setmainfont{NAME} to the preamble, with a font that has these characters."
    )
