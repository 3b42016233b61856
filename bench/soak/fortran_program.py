"""Generates OpenACC programs in Fortran that have exactly one correct result."""

import re

from choices import Choices

# Every $e is another expression. All are integers from 0 to 65535, so none overflows.
EXPRESSIONS = [
    (6, "`iand|ior|ieor|min|max`($e, $e)"),
    (3, "mod($e + $e, `1000..65536`)"),
    (2, "mod($e * `2..999`, `1000..65536`)"),
    (2, "abs($e - $e)"),
    (1, "ishft($e, -`1..7`)"),
    (1, "merge($e, $e, $e `<|<=|>|>=` $e)"),
    (1, "popcnt($e)"),
    # Exact, until a reduction changes a constant or an input.
    (1, "int(real(iand($e, 255)) * 0.25 + real(iand($e, 255)) * 0.5)"),
]

# Every $A is another array, which only this loop's own iteration touches.
LOOPS = [
    (4, "!$acc `parallel|kernels` loop\ndo i = 1, n\n  $A(i) = $e\nend do"),
    (2, "!$acc parallel loop private(t)\ndo i = 1, n\n  t = $e\n  $A(i) = ieor(t, $e)\nend do"),
    (2, "!$acc parallel loop\ndo i = 1, n\n  if ($e > $e) $A(i) = $e\nend do"),
    (1, "!$acc parallel loop reduction(+:total)\ndo i = 1, n\n  total = total + $e\nend do"),
    (1, "!$acc parallel loop private(t)\ndo i = 1, n\n  t = 0\n  do j = 1, 3\n"
        "    t = ieor(t + j, $e)\n  end do\n  $A(i) = iand(t, 65535)\nend do"),
]

FAULTS = [
    "s/max *(/min(/",
    "s/ieor *(/ior(/",
    "s/iand *(/ieor(/",
    "s/abs *(/-abs(/",
    "s/popcnt *(/leadz(/",
    "s/ > / <= /",
    "s/total *+/total -/",
    "/do /s/= *1 *,/= 2,/",
]
"""Commands for sed, which `miscompile-fortran` applies to the loops under a directive."""

ARRAYS = ["a", "b", "c"]
INSTRUCTIONS_IN_A_LOOP = 12


def expression(choose: Choices, depth: int) -> str:
    if depth == 0:
        return choose.choice([f"{array}(i)" for array in ARRAYS] + ["i", str(choose.number(16))])
    return re.sub(r"\$e", lambda _: expression(choose, choose.randrange(depth)),
                  choose.recipe(EXPRESSIONS))


def generate(choose: Choices, size: int) -> str:
    loops = [re.sub(r"\$e", lambda _: expression(choose, 2), choose.recipe(LOOPS))
             .replace("$A", choose.choice(ARRAYS))
             for _ in range(max(1, size // INSTRUCTIONS_IN_A_LOOP))]
    starts = [f"  {array}(i) = mod(i * {choose.number(16)} + 7, 65521)" for array in ARRAYS]
    names = ", ".join(ARRAYS)
    return "\n".join([
        "program p", "implicit none", "integer, parameter :: n = 8",
        f"integer :: {', '.join(array + '(n)' for array in ARRAYS)}, i, j, t, total",
        "total = 0", "do i = 1, n", *starts, "end do",
        f"!$acc data copy({names})", *loops, "!$acc end data",
        f"print *, {names}, total", "end program", ""])
