"""Making sense of a file's tables together: which are parts of one, and which are not tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import PurePath

from simcore.errors import InputError
from simcore.tables.coverage import fits, infer_dice
from simcore.tables.draft import Draft
from simcore.tables.ranges import Span, spans_of
from simcore.tables.readers.naming import with_dice_from_afar
from simcore.tables.wording import read_dice


def gathered(drafts: Sequence[Draft]) -> list[Draft]:
    titled = (
        with_dice_from_afar(d, [PurePath(d.source).stem.replace("_", " ")], is_faint=True)
        for d in joined(drafts)
    )
    return _told_apart(_with_lists_judged(list(titled)))


def joined(drafts: Sequence[Draft]) -> list[Draft]:
    """A table that a page break, a paragraph or a subheading has cut in two, as one."""
    whole: list[Draft] = []
    last = None
    for draft in drafts:
        if last is not None and _carries_on(whole[last], draft):
            whole[last] = _join(whole[last], draft)
        else:
            last = len(whole) if draft.rows else last
            whole.append(draft)
    return whole


def _spans(draft: Draft) -> list[Span]:
    return [] if draft.weighted else spans_of(row.roll for row in draft.rows)


def _carries_on(first: Draft, second: Draft) -> bool:
    before, after = spans_of(row.roll for row in first.rows[-1:]), _spans(second)
    if first.weighted or not (before and after) or before[0].high is None or after[0].low is None:
        return False
    step = after[0].low - before[0].high
    if step < 1 or (first.dice and second.dice and first.dice != second.dice):
        return False
    if _is_complete(first) or _is_complete(second):
        return False
    is_near = first.headings == second.headings and not (first.is_aside or second.is_aside)
    return step == 1 or (not infer_dice(after[0].low, after[-1].high) and (is_near or step == 5))


def _is_complete(draft: Draft) -> bool:
    try:
        return bool(draft.dice) and fits(_spans(draft), read_dice(draft.dice or ""))
    except InputError:
        return False


def _join(first: Draft, second: Draft) -> Draft:
    columns = {
        name: cells + second.result_columns.get(name, more)
        for (name, cells), more in zip(
            first.result_columns.items(), second.result_columns.values(), strict=False
        )
    }
    problem = first.problem or second.problem
    if (first.has_effects, first.has_worths) != (second.has_effects, second.has_worths):
        problem = problem or (
            f"{second.rows[0].place}: this carries on the table above, but not under the same "
            "headings. Join the two, with nothing between them."
        )
    is_plain_list = first.is_plain_list and second.is_plain_list
    return replace(
        first,
        dice=first.dice or second.dice,
        rows=first.rows + second.rows,
        result_columns=columns if len(columns) == len(first.result_columns) else {},
        anchors=first.anchors + second.anchors,
        problem=problem,
        unread=first.unread or second.unread,
        is_plain_list=is_plain_list,
        is_aside=first.is_aside and (is_plain_list or not first.is_plain_list),
    )


def _with_lists_judged(drafts: Sequence[Draft]) -> list[Draft]:
    """A plain list that may be steps is a table only in a file that has no surer one."""
    has_table = any(not (draft.is_aside or draft.is_plain_list) for draft in drafts)
    judged = []
    for draft in drafts:
        if draft.is_plain_list and draft.is_aside:
            if len(draft.rows) == 1:
                continue
            start = draft.rows[0].place.rpartition(", ")[2]
            doubt = f"the list at {start} names no dice, so it is taken as instructions."
            draft = replace(draft, is_aside=has_table, doubt=doubt if has_table else "")
        judged.append(draft)
    return judged


def _told_apart(drafts: Sequence[Draft]) -> list[Draft]:
    """Tables of one name under the very same headings go by their anchors, or are numbered."""
    sharing = Counter((d.name, d.headings) for d in drafts if not d.is_aside)
    numbers = {key: count(1) for key in sharing}
    named = []
    for draft in drafts:
        key = draft.name, draft.headings
        if sharing[key] > 1 and not draft.is_aside:
            number = next(numbers[key])
            name = f"{draft.name} {draft.anchors[0] if draft.anchors else number}"
            draft = replace(draft, name=name, anchors=(*draft.anchors, draft.name))
        named.append(draft)
    return named
