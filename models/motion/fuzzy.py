"""The paper's rule table: how strong a manoeuvre is, from the residual and the acceleration."""

import numpy as np

from models.jit import Floats, kernel

WEAK, MEDIUM, STRONG = range(3)
GRADES = 3
# Rows are the residual and columns the acceleration: small, medium, big, extreme.
RULES = np.array(
    [
        [WEAK, WEAK, MEDIUM, STRONG],
        [WEAK, MEDIUM, STRONG, STRONG],
        [MEDIUM, STRONG, STRONG, STRONG],
        [STRONG, STRONG, STRONG, STRONG],
    ]
)


@kernel
def grade(residual: float, acceleration: float, grades: Floats) -> None:
    """Mamdani inference (min, then max) into `grades`, which sum to one.

    Each input has four triangular sets that peak at 0, 1, 2 and 3; the last stays at one.
    """
    residual, acceleration = min(residual, 3.0), min(acceleration, 3.0)
    first_row, first_column = min(int(residual), 2), min(int(acceleration), 2)
    for level in range(GRADES):
        grades[level] = 0.0
    for row in range(first_row, first_row + 2):
        for column in range(first_column, first_column + 2):
            firing = 1.0 - max(abs(residual - row), abs(acceleration - column))
            grades[RULES[row, column]] = max(grades[RULES[row, column]], firing)
    total = grades[WEAK] + grades[MEDIUM] + grades[STRONG]
    for level in range(GRADES):
        grades[level] /= total
