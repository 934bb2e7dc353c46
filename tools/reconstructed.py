"""Write docs/reconstructed.md, the list of the equations that the specs mark as reconstructed."""

from itertools import groupby
from pathlib import Path

from refknn.equations import equations, title

PAGE = Path(__file__).parents[1] / "docs/reconstructed.md"
INTRODUCTION = """\
<!-- Written by `python -m tools.reconstructed`. -->

# Reconstructed equations

Our copies of the five papers have lost nearly all their displayed equations, and we found no code
by their authors. Where neither a paper's text nor a work that it builds on fixes a formula, we
wrote one that is consistent with the text, and marked it *reconstructed*. The paper's own formula
may differ, so say so when you publish a result that rests on one.

That applies to {} of the {} equations. [Traceability](traceability.md) leads from each to its
function, and lists the stated and cited ones too.
"""


def page() -> str:
    ours = [equation for equation in equations() if equation.mark == "Reconstructed"]
    lines = [INTRODUCTION.format(len(ours), len(equations()))]
    for spec, its_equations in groupby(ours, lambda equation: equation.spec):
        lines.append(f"## {title(spec)}\n")
        lines += [f"- [{it.heading}](../specs/{spec}.md#{it.anchor})" for it in its_equations]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
