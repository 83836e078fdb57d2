"""Markdown tables, and the marked places in a docs page that they go to."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
TOLERANCE_RUNS = 200  # the number of runs that the tolerances are set for


def widening(n_runs):
    """How much larger the Monte Carlo error is than the tolerances allow for. At least 1."""
    return max(TOLERANCE_RUNS / n_runs, 1) ** 0.5


def markdown(head, rows):
    """The first column holds labels, and the others numbers."""
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def marked(cell, is_missed):
    return f"**{cell}** ✗" if is_missed else cell


def show(blocks):
    for name, text in blocks.items():
        print(f"{name}\n\n{text}\n")


def write_page(path, blocks):
    """Put each block between ``<!-- name -->`` and ``<!-- /name -->``."""
    page = path.read_text("utf-8")
    for name, text in blocks.items():
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        found = re.search(f"{re.escape(start)}.*?{re.escape(end)}", page, re.DOTALL)
        if not found:
            raise ValueError(f"{path.name} lacks the markers {start} and {end}.")
        page = page.replace(found[0], f"{start}\n\n{text}\n\n{end}")
    path.write_text(page, "utf-8")


def save_figure(figure, name):
    (DOCS / "figures").mkdir(exist_ok=True)
    figure.savefig(DOCS / "figures" / name, dpi=90, metadata={"Software": None})
