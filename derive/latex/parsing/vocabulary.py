"""The commands and signs that are known, sorted by what they do. Those with several spellings have one main one."""

from derive.formula.functions import FUNCTIONS
from derive.latex.alphabet import COMMANDS, GREEK


def commands(names: str) -> set[str]:
    return {"\\" + name for name in names.split()}


LETTERS = set(GREEK)
OPERATORS = {spelling for function in FUNCTIONS.values() for spelling in function.spellings if spelling[0] != "\\"}
OPERATORS |= {
    "tr",
    "Tr",
    "trace",
    "Trace",
    "det",
    "logdet",
    "diag",
    "Diag",
    "rank",
    "vec",
    "softmax",
    "logsumexp",
    "lg",
}
OPERATORS |= {"Var", "var", "Cov", "cov", "arg"}
OPTIMA = {"min", "max", "argmin", "argmax", "minimize", "maximize", "minimise", "maximise", "sup", "inf"}
LIMITS = OPTIMA | {"lim", "limsup", "liminf"}  # words that bind what is written under them
OPERATORS |= LIMITS
WITH_BRACES = commands("vec sqrt abs floor ceil")  # operators whose commands take an argument
NAMES = commands("Pr dim ker deg gcd Re Im")  # upright names of functions that have no rules here
CONNECTIVES = {"where", "with", "and", "or", "if", "for", "when", "otherwise", "else", "so", "then", "since", "s.t."}

RELATIONS = {"=", "!=", "<", "<=", ">", ">=", ":=", "=:"}
RELATIONS |= commands("in notin to approx propto leftarrow is sim succ succeq prec preceq ll gg perp")
RELATIONS |= commands("subset subseteq subsetneq supset supseteq ni nsim nless ngtr nleq ngeq gtrless lessgtr")
TIMES = {"*", "/"} | commands("cdot times odot oslash otimes")
TIMES |= commands("cap cup setminus oplus bigcirc bmod")  # these parse, but have no value
CLOSERS = {
    "(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\langle": r"\rangle", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil",
}  # fmt: skip
CLOSING = set(CLOSERS.values())
ROW = "\\\\"
GAPS = ("&", r"\quad")

FONTS = commands("mathbf boldsymbol vec mathcal mathbb mathfrak underline")
ACCENTS = commands("hat bar tilde dot ddot check breve")
UNICODE_STYLES = {
    "BOLD": r"\mathbf", "DOUBLE-STRUCK": r"\mathbb", "SCRIPT CAPITAL": r"\mathcal", "ITALIC": "", "PLANCK CONSTANT": "",
    "WITH CIRCUMFLEX": r"\hat", "WITH MACRON": r"\bar", "WITH TILDE": r"\tilde",
}  # fmt: skip
UPRIGHT = commands("mathrm operatorname operatorname* mathit mathsf mathtt")
TEXT = commands(
    "text textrm textit textsf texttt textnormal textup textbf textsc emph mbox hbox intertext shortintertext qq"
)
UNSEEN = {"\\ ", "\\\n", "~"} | commands(
    """, ; : ! > / thinspace medspace thickspace negthinspace enspace space hfill hfil strut mathstrut
    displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits rm it sf tt boldmath mathnormal
    tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge
    mathop mathrel mathbin mathord mathopen mathclose mathpunct mathclap mathllap mathrlap ensuremath lefteqn
    nonumber notag allowbreak nobreak displaybreak noindent centering qedhere qed blacksquare checkmark
    boxed Aboxed bbox smash mathinner"""
)
UNSEEN_WITH_ARGUMENT = commands(
    """label tag tag* footnote color textcolor hphantom phantom vphantom vspace vspace* require
    cancelto class style cssId href"""
)
# Commands that frame, colour or resize their last argument, and how many arguments come before it
BOXES = {
    **dict.fromkeys(
        commands("fbox framebox makebox shadowbox doublebox ovalbox Ovalbox tcbox tcboxmath tcbhighmath"), 0
    ),
    **dict.fromkeys(commands("colorbox scalebox raisebox parbox adjustbox"), 1),
    **dict.fromkeys(commands("fcolorbox resizebox"), 2),
}
CANCELS = commands("cancel bcancel xcancel")
COUNTERS = commands("setcounter addtocounter")  # unseen, with two arguments
REFERENCES = commands("eqref ref cref")

_SPELLINGS = {
    "<=": r"\le \leq \leqslant \leqq ≤ ⩽", ">=": r"\ge \geq \geqslant \geqq ≥ ⩾", "<": r"\lt", ">": r"\gt",
    "!=": r"\ne \neq \not= ≠", ":=": r"\coloneqq \coloneq \triangleq \doteq \equiv \defeq ≔ ≡ ≜", "=:": r"\eqqcolon",
    r"\approx": r"\simeq \cong \approxeq \thickapprox \asymp ≈", r"\leftarrow": r"\gets \longleftarrow \larr ← += -=",
    r"\in": r"\isin ∈", r"\notin": r"\not\in ∉", r"\propto": "∝", r"\sim": r"\thicksim \backsim ∼",
    r"\nsim": r"\not\sim \not\approx \not\equiv", r"\gtrless": r"\gtreqless \lesseqgtr",
    r"\to": r"\rightarrow \longrightarrow \mapsto \longmapsto \leadsto \rightsquigarrow \rarr →",
    r"\succ": "≻", r"\succeq": r"\succcurlyeq ⪰", r"\perp": r"\bot ⊥",
    r"\preceq": r"\preccurlyeq", r"\ll": r"\lesssim \lessapprox << ≪", r"\gg": r"\gtrsim \gtrapprox >> ≫",
    r"\implies": r"\Rightarrow \Longrightarrow \Leftrightarrow \Longleftrightarrow \iff \leftrightarrow"
    r" \therefore \Downarrow ⇒ ⇔",
    r"\because": r"\impliedby \Leftarrow \Longleftarrow", r"\forall": "∀", r"\exists": "∃",
    "-": "− –", r"\cdot": r"\cdotp \centerdot \bullet \vdot · ⋅ ∙", r"\times": r"\cross ×", "*": r"\ast \star ∗",
    r"\odot": r"\circ ⊙ ∘", r"\otimes": "⊗", "/": r"\div ÷", r"\pm": r"\mp ±", r"\bmod": r"\mod",
    "|": r"\vert \lvert \rvert \mid ∣", "‖": r"\| \Vert \lVert \rVert \parallel ∥", "'": "′ ’", ":": r"\colon ：",
    ",": "，", ".": "。", ";": "；", "(": r"\lparen （", ")": r"\rparen ）", "[": r"\lbrack \llbracket ⟦",
    "]": r"\rbrack \rrbracket ⟧",
    r"\{": r"\lbrace", r"\}": r"\rbrace", r"\langle": r"\lang ⟨", r"\rangle": r"\rang ⟩",
    "...": r"\dots \hdots \ldots \cdots \vdots \ddots \dotsb \dotsc \dotsm \dotsi \dotso … ⋯",
    r"\quad": r"\qquad \hspace \hspace* \emsp \eqno", ROW: r"\cr \newline \atop",
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac \flatfrac", r"\binom": r"\dbinom \tbinom",
    r"\top": r"\intercal ⊤", r"\dagger": r"\dag †", r"\infty": r"\infin ∞", r"\emptyset": r"\varnothing ∅",
    r"\partial": "∂", r"\nabla": r"∇ \triangledown \bigtriangledown \grad \gradient", "d": r"\d \dd \dif",
    r"\sum": "∑", r"\prod": "∏", r"\int": r"\intop ∫", r"\sqrt": "√",
    r"\hat": r"\widehat", r"\tilde": r"\widetilde", r"\bar": r"\overline", r"\vec": r"\overrightarrow \va",
    r"\boldsymbol": r"\bm \pmb \mathbfit \bold \symbf \symbfit \symbfup", r"\mathbf": r"\vb",
    r"\mathbb": r"\mathds \mathbbm \Bbb", r"\mathcal": r"\mathscr",
    r"\setminus": r"\backslash", r"\land": r"\wedge", r"\lor": r"\vee", r"\overset": r"\stackrel",
    r"\underbrace": r"\underbracket", r"\overbrace": r"\overbracket",
    r"\epsilon": "ϵ", r"\phi": "ϕ", r"\Delta": r"\varDelta", r"\Sigma": r"\varSigma", r"\Phi": r"\varPhi",
    r"\Gamma": r"\varGamma", r"\Theta": r"\varTheta", r"\Lambda": r"\varLambda", r"\Omega": r"\varOmega",
}  # fmt: skip
MAIN_SPELLING = COMMANDS | {other: main for main, others in _SPELLINGS.items() for other in others.split()}
QUANTITIES = {"net", "out", "cost", "loss", "error", "target", "output", "score"}  # typed in italics as often as not
