"""The GURPS 4th edition success roll: 3d6 against an effective skill."""

import numpy as np

from simcore.engine import Roll, Values

CRITICAL_SUCCESS, SUCCESS, FAILURE, CRITICAL_FAILURE = range(4)
_GRADES = ("critical success", "success", "failure", "critical failure")

BOTCH = -1


def fails_critically(roll: Values, skill: Values) -> Values:
    """Unless the roll is a critical success, which comes first."""
    return (roll == 18) | ((roll == 17) & (skill <= 15)) | (roll >= skill + 10)


def grade(roll: Values, skill: Values) -> Values:
    return np.select(
        [
            (roll <= 4) | ((roll == 5) & (skill >= 15)) | ((roll == 6) & (skill >= 16)),
            fails_critically(roll, skill),
            (roll <= skill) & (roll <= 16),
        ],
        [CRITICAL_SUCCESS, CRITICAL_FAILURE, SUCCESS],
        FAILURE,
    )


def _grade_or_roll(roll: Values, skill: Values) -> Values:
    graded = grade(roll, skill)
    return np.where(graded == CRITICAL_FAILURE, roll, graded)


def _rerolls_or_botch(roll: Values, skill: Values) -> Values:
    graded = grade(roll, skill)
    earned = np.maximum(0, skill - roll) // 2 * (graded <= SUCCESS)
    return np.where(graded == CRITICAL_FAILURE, BOTCH, earned)


def _says(roll: int, skill: int, outcome: int) -> str:
    return f"{roll} against {skill}, {_GRADES[int(grade(np.array(roll), skill))]}"


CHECK = Roll("3d6", grade, _says)
#: Gives the grade, but for a critical failure the roll itself, which is always 5 or more.
LEG_CHECK = Roll("3d6", _grade_or_roll, _says)
RESEARCH_CHECK = Roll("3d6", _rerolls_or_botch, _says)
