"""What LaTeX and common packages define before a document begins."""

import re

from derive.documents.tex.meanings import Meaning, template

MATH_ENVIRONMENTS = (
    r"(?:equation|align|x{0,2}alignat|flalign|gather|multline|eqnarray|displaymath|math|dmath|IEEEeqnarray|empheq"
    r"|aligned|alignedat|gathered|multlined|split|array|cases|[pbBvV]?matrix)\*?"
)
TEXT_BOX = r"\\(?:text(?!color|style)[a-z]*|intertext|[a-z]*box)"  # its argument is text, even within a formula

# LaTeX's own commands, which count as defined. The list has those that a document is likely to test or to provide.
COMMANDS = frozenset(
    "\\" + name
    for name in re.findall(
        r"\S+",
        r"""alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi rho
        varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi
        Omega arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln log
        max min Pr sec sin sinh sup tan tanh Re Im sum prod int partial nabla infty ell top bot cdot times div circ odot
        otimes pm le leq ge geq ne neq in to iff sim approx equiv dots ldots cdots frac sqrt binom hat widehat bar
        overline underline tilde widetilde dot ddot vec left right mathbf mathrm mathit mathsf mathtt mathcal boldsymbol
        dfrac tfrac mathbb mathfrak
        operatorname boxed underbrace overbrace text textbf textit textrm texttt textsf textsc emph mbox hbox fbox bf it
        rm em tiny scriptsize footnotesize small normalsize large Large centering noindent displaystyle quad qquad par
        item section subsection paragraph caption footnote label ref eqref relax a b c d H i j k l L o O P r S t u v
        \ [ ] ( ) { } | , ; ! """,
    )
)

# Commands that give a document its structure mean the same however a style file restyles them.
FIXED = re.compile(
    r"\\(chapter|(sub)*section|input|include|item|label|(eq)?ref|tag|nonumber|caption|footnote|par|[\[\]()\\]|left|right"
    r"|(begin|end)(\{(document|equation)\})?)"
)

# What packages and site themes usually define out of the document's sight. It serves where the author defines nothing.
_CUSTOMARY = {
    "R": r"\mathbb{R}", "RR": r"\mathbb{R}", "Real": r"\mathbb{R}", "reals": r"\mathbb{R}", "N": r"\mathbb{N}",
    "Z": r"\mathbb{Z}", "E": r"\mathbb{E}", "mb": r"\mathbf{#1}", "bs": r"\boldsymbol{#1}", "vb": r"\mathbf{#1}",
    "norm": r"\left\|#1\right\|", "dd": "d", "grad": r"\nabla",
}  # fmt: skip
CUSTOMARY: dict[str, Meaning] = {"\\" + name: template(body) for name, body in _CUSTOMARY.items()}

_CHOOSE = r"\expandafter\@firstoftwo\else\expandafter\@secondoftwo\fi"
_SWAPPED = r"\expandafter\@secondoftwo\else\expandafter\@firstoftwo\fi"

# The programming layer of LaTeX, ifthen, etoolbox and xparse, in terms of TeX's primitives.
PRELUDE = r"""
\let\bgroup={ \let\egroup=} \let\protect\relax
\def\empty{} \def\@empty{} \def\space{ } \def\xspace{} \def\makeatletter{} \def\makeatother{} \def\m@th{}
\def\operator@font{\rm} \def\mathchoice#1#2#3#4{{#1}} \def\texorpdfstring#1#2{#1} \def\index#1{}
\def\@firstofone#1{#1} \def\@firstoftwo#1#2{#1} \def\@secondoftwo#1#2{#2} \def\@gobble#1{}
\def\phantom#1{} \def\hphantom#1{} \def\vphantom#1{} \def\AtBeginDocument#1{#1} \def\AtEndPreamble#1{#1}
\def\ensuremath{\ifmmode\expandafter\@firstofone\else\expandafter\@ensuredmath\fi} \def\@ensuredmath#1{$ #1$}
\def\equation{\begin{equation}} \def\endequation{\end{equation}} \def\align{\begin{align}} \def\endalign{\end{align}}
\def\gather{\begin{gather}} \def\endgather{\end{gather}}
\def\@ifstar#1{\@ifnextchar*{\@firstoftwo{#1}}}
\def\@ifundefined#1{\expandafter\ifx\csname#1\endcsname\relax<choose>}
\def\@namedef#1{\expandafter\def\csname#1\endcsname} \def\@nameuse#1{\csname#1\endcsname}
\let\csdef\@namedef \let\csuse\@nameuse \def\csgdef{\global\csdef} \def\undef#1{\let#1\undefined}
\def\DeclareOption{\@ifstar\@gobble\@declareoption} \def\@declareoption#1{\@namedef{ds@#1}}
\def\ProcessOptions{\ExecuteOptions\@options} \def\PassOptionsToPackage#1#2{\@namedef{opt@#2}{#1}}
\def\NewCommandCopy#1#2{\let#1#2} \let\RenewCommandCopy\NewCommandCopy \let\LetLtxMacro\NewCommandCopy

\def\ifthenelse#1{\if@ifthen{#1}<choose>}
\def\newbool#1{\expandafter\newif\csname if#1\endcsname} \def\providebool#1{\ifcsdef{if#1}{}{\newbool{#1}}}
\def\setbool#1#2{\csname#1#2\endcsname} \def\booltrue#1{\setbool{#1}{true}} \def\boolfalse#1{\setbool{#1}{false}}
\def\ifbool#1{\csname if#1\endcsname<choose>} \def\notbool#1{\csname if#1\endcsname<swapped>}
\let\newboolean\newbool \let\provideboolean\providebool \let\setboolean\setbool
\def\newtoggle#1{\newbool{toggle:#1}} \def\providetoggle#1{\providebool{toggle:#1}}
\def\settoggle#1{\setbool{toggle:#1}}
\def\toggletrue#1{\booltrue{toggle:#1}} \def\togglefalse#1{\boolfalse{toggle:#1}}
\def\iftoggle#1{\ifbool{toggle:#1}} \def\nottoggle#1{\notbool{toggle:#1}}
\def\ifdef#1{\ifdefined#1<choose>} \def\ifundef#1{\ifdefined#1<swapped>} \def\ifdefempty#1{\ifx#1\empty<choose>}
\def\ifcsdef#1{\ifcsname#1\endcsname<choose>} \let\ifcsundef\@ifundefined
\def\ifstrequal#1#2{\ifthenelse{\equal{\detokenize{#1}}{\detokenize{#2}}}} \def\ifstrempty#1{\ifstrequal{#1}{}}
\def\ifdefstring#1{\expandafter\ifstrequal\expandafter{#1}} \def\ifblank#1{\ifthenelse{\isempty{#1}}}
\def\ifnumcomp#1#2#3{\ifthenelse{#1#2#3}} \def\ifnumequal#1{\ifnumcomp{#1}=}
\def\ifnumgreater#1{\ifnumcomp{#1}>} \def\ifnumless#1{\ifnumcomp{#1}<}

\def\IfBooleanTF#1{\ifstrequal{#1}{\BooleanTrue}} \def\IfNoValueTF#1{\ifstrequal{#1}{\NoValue}}
\def\IfBooleanT#1#2{\IfBooleanTF{#1}{#2}{}} \def\IfBooleanF#1{\IfBooleanTF{#1}{}}
\def\IfNoValueT#1#2{\IfNoValueTF{#1}{#2}{}} \def\IfNoValueF#1{\IfNoValueTF{#1}{}}
\def\IfValueTF#1#2#3{\IfNoValueTF{#1}{#3}{#2}} \let\IfValueT\IfNoValueF \let\IfValueF\IfNoValueT
\excludecomment{comment} \def\DefineVerbatimEnvironment#1#2#3{\excludecomment{#1}}
\def\lstnewenvironment#1{\excludecomment{#1}\newenvironment{lst@#1}}
""".replace("<choose>", _CHOOSE).replace("<swapped>", _SWAPPED)
