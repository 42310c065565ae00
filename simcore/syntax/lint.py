"""Advice on text that means something other than it seems to, or is in another roller's form."""

import re
from collections.abc import Callable, Iterator

from simcore.syntax.ast import (
    COMPARISONS,
    DiceExpr,
    Formula,
    ForStmt,
    NameExpr,
    Node,
    NumberExpr,
    OpExpr,
    walk,
)
from simcore.syntax.source import Span


def lint_formula(formula: Formula, is_policy: bool = False) -> Iterator[tuple[Span, str]]:
    tree = formula.tree
    if is_policy and isinstance(tree, NumberExpr) and tree.value not in (0, 1):
        yield tree.at, "a number alone is always true. For half the time, write 1d100 <= 50."
    yield from ((node.at, words) for node in walk(tree) if (words := lint_node(node)))


def refuse_lint(formula: Formula, is_policy: bool = False) -> None:
    """For what is typed. A file gets a note instead, so that an old one still opens."""
    for at, words in lint_formula(formula, is_policy):
        raise at.error(words)


def lint_node(node: Node) -> str:
    """What is wrong and what to write, or nothing."""
    match node:
        case OpExpr(
            ("or" | "and" as join,),
            (OpExpr(("==" | "!=" as sign,), (left, _)), *_, NumberExpr(value) as last),
        ):
            if value and last.at.words.isdigit() and not isinstance(left, NumberExpr):
                return (
                    f"{value} alone is always true. Test each in full: ... {join} x {sign} {value}."
                )
        case OpExpr(
            ("==" | "!=",), (_, OpExpr(("-",), (NumberExpr(low), NumberExpr(high))) as right)
        ):
            if low < high and re.fullmatch(r"\d+\D\d+", right.at.words):
                return (
                    f"{right.at.words} is a subtraction. For a range, write {low} <= x <= {high}."
                )
        case OpExpr((sign,), (DiceExpr() as dice, NumberExpr(target) as right)):
            if sign in COMPARISONS and right.at.words.endswith("%"):
                return f"{right.at.words} is {target:g}, and dice are whole. Leave out the %."
            if sign in COMPARISONS and _is_below_every_total(dice, sign, target):
                answer = "true" if sign in (">", ">=", "!=") else "false"
                return (
                    f"this compares the total, and so is always {answer}. "
                    f"To count the dice that pass, write count({dice.at.words} {sign} {target})."
                )
        case DiceExpr(NumberExpr(count), NumberExpr(sides)) if count > sides or count == sides != 6:
            if re.fullmatch(r"\d+k\d+", node.at.words, re.IGNORECASE) and count <= 10:
                return (
                    f"{node.at.words} is read as {count}d{sides}, since k is the Polish d. For "
                    f"roll and keep, write {count}d10!!kh{sides}."
                )
        case ForStmt(by=NameExpr(name) as key) if re.match(r"(?i)lowest ", key.at.words):
            rest = key.at.words.partition(" ")[2]
            return f"this is the name {name}. For the lowest {rest} first, write by -{rest}."
    return ""


def _is_below_every_total(dice: DiceExpr, sign: str, target: float) -> bool:
    """Whether it is a face of one die, and too low for the comparison to tell totals apart."""
    match dice:
        case DiceExpr(NumberExpr(count), NumberExpr(sides), "plain", keep="", faces=()):
            return count > 1 and 1 <= target <= min(sides, count - (sign not in (">=", "<")))
    return False


# Dice as other dice rollers write them, and how to write the same here

_DICE = r"(?P<dice>\d*d(?P<sides>\d+|%))"
_TEST = r"(?P<sign>[<>]=?|=)?(?P<face>\d+)"
_END = r"(?![\w.])"


def _test(found: re.Match[str]) -> str:
    return f"{'==' if found['sign'] in (None, '=') else found['sign']} {found['face']}"


def _each(found: re.Match[str], die: str) -> str:
    """The sum of as many of `die` as there are dice."""
    count = int(found["dice"].lower().partition("d")[0][:3] or 1)
    return " + ".join([die] * count) if count <= 4 else f"{die} for each die, added up"


def _clamped(found: re.Match[str]) -> str:
    sides, face = int(found["sides"].replace("%", "100")[:6]), int(found["face"][:6])
    is_floor = found["end"].lower().startswith("mi")
    if sides > 20:
        return f"write {_each(found, ('max' if is_floor else 'min') + f'(d{sides}, {face})')}."
    faces = ",".join(str((max if is_floor else min)(n, face)) for n in range(1, sides + 1))
    return f"list the faces: {found['dice'].lower().partition('d')[0]}d{{{faces}}}."


def _best_of(found: re.Match[str]) -> str:
    function = "min" if found["keep"].lower() == "kl" else "max"
    return f"for the one that is kept, write {function}({', '.join(found['parts'].split(','))})."


#: Each form, and its advice: a template of the form's groups, or a function of them.
_FORMS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"\{(?P<parts>[^{}]+,[^{}]+)\}(?P<keep>k[hl]?)1?" + _END, _best_of),
    (
        r"\{[^{}]+\}[kd][hl]?\d",
        "only like dice can be kept, as in 4d6kh3. For the best two of three unlike dice, roll "
        "each with let in a rule, and write a + b + c - min(a, b, c).",
    ),
    (r"\{" + _DICE + r"\}(?P<sign>[<>])=?(?P<face>\d+)", r"write \g<dice> \g<sign>= \g<face>."),
    (
        _DICE + r"(?:cs|s)?(?P<sign>[<>]=?|=)(?P<face>\d+)(?:f|df|sf|cf)",
        "to take failures from successes, give each face its score, as in 5d{-1,0,0,0,1,1}.",
    ),
    (
        _DICE + r"(?:cs|cf|s|f|h)" + _TEST + _END,
        lambda found: f"to count the dice that pass, write count({found['dice']} {_test(found)}).",
    ),
    (_DICE + r"rr" + _TEST, r"to reroll again and again, write \g<dice>r\g<sign>\g<face>."),
    (_DICE + r"(?P<reroll>r[or]?)" + _END + "(?![<>=≤≥])", r"name the face, as in \g<dice>r1."),
    (_DICE + r"r\d+r\d", r"reroll on one face or a range, as in \g<dice>r1 or \g<dice>r<=2."),
    (
        _DICE + r"(?P<late>(?:!!?)?(?:[kd][hl]?\d*)?)(?<!\dd)(?<=[!\dkhl])(?P<early>ro?[<>=]*\d+)"
        r"(?![\w.!])",
        r"the reroll comes first. Write \g<dice>\g<early>\g<late>.",
    ),
    (
        _DICE + r"(?P<late>[kd][hl]?\d*)!",
        r"for dice that explode and are then kept, write \g<dice>!!\g<late>.",
    ),
    (
        _DICE + r"!?p" + _END,
        r"only a rule can roll dice that penetrate: let die = d\g<sides>; let sum = die; and then, "
        r"while die == \g<sides>:, roll die again and add die - 1.",
    ),
    (
        _DICE + r"(?:xo|!o|eo|ra\d*)" + _END,
        r"for a die that explodes only once, use a rule: let die = d\g<sides>, and then "
        r"if die == \g<sides>: die += d\g<sides>.",
    ),
    (_DICE + r"(?:x|e|e(?P=sides)|!(?P=sides))" + _END, r"for dice that explode, write \g<dice>!."),
    (
        _DICE + r"x(?P<face>\d+)" + _END,
        r"to multiply, write \g<dice>*\g<face>. For dice that explode, write \g<dice>!.",
    ),
    (
        _DICE + r"(?:!!?|e)" + _TEST,
        r"dice explode only on their highest face, as in \g<dice>!. To compare the total, put a "
        "space first. To explode on other faces, use a rule with a while loop.",
    ),
    (_DICE + r"(?P<end>min?|max?)(?P<face>\d+)" + _END, _clamped),
    (_DICE + r"d(?P<face>\d)" + _END, r"to drop the lowest, write \g<dice>dl\g<face>."),
    (_DICE + r"p(?P<end>[hl])(?P<face>\d+)", r"to drop dice, write \g<dice>d\g<end>\g<face>."),
    (_DICE + r"b(?P<face>\d+)" + _END, r"to keep the best, write \g<dice>kh\g<face>."),
    (_DICE + r"w(?P<face>\d+)" + _END, r"to keep the worst, write \g<dice>kl\g<face>."),
    (_DICE + r"s[ad]?" + _END, r"sorting changes no total. Write \g<dice>."),
    (_DICE + r" ?adv", r"for advantage, write 2d\g<sides>kh1."),
    (_DICE + r" ?dis", r"for disadvantage, write 2d\g<sides>kl1."),
]
#: These mean something else in a rule, so they are looked for only in what should be dice alone.
_WHOLE_FORMS = [
    (
        r"(?:floor\()?(?P<dice>[^/]*?d[^/]+?) */ *(?P<by>\d+)\)?$",
        r"say which way it rounds: \g<dice>//\g<by> for down, or -(-\g<dice>//\g<by>) for up.",
    ),
    (r"[^/]*d\d[^/]*/ *[\d(]", "to divide and round down, write // in place of /."),
    (r"(?P<count>\d*)d\[(?P<faces>[-\d, ]+)\]", r"write \g<count>d{\g<faces>}."),
    (
        r"\[(?P<end>[hl])\w+est (?P<kept>\d+) of (?P<dice>\w+)\]",
        r"write \g<dice>k\g<end>\g<kept>.",
    ),
    (r"\[explode (?P<dice>\w+)\]", r"write \g<dice>!."),
    (r"(?:[/!]r(?:oll)?|output|\[\[) *(?P<dice>[^\]]+)", r"write the dice alone: \g<dice>."),
    (r"(?P<dice>\d*d\d[^\[]*?) *\[[a-z ]+\]$", r"leave out the label. Write \g<dice>."),
    (
        r"\d+ *[#x] *(?P<dice>\d*d\d.*)",
        r"each such roll has the same odds. Write \g<dice>.",
    ),
]


def translation(text: str, is_whole: bool = False) -> str:
    """How to write the dice that `text` starts with, if they are in another roller's form."""
    for form, advice in [*_FORMS, *(_WHOLE_FORMS if is_whole else ())]:
        if found := re.match(form, text, re.IGNORECASE):
            return found.expand(advice) if isinstance(advice, str) else advice(found)
    return ""
