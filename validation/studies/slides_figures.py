"""The slides' results as pictures."""

import numpy as np
from matplotlib.figure import Figure

from .slides_published import METHODS
from .slides_tables import SELECTION_SCENARIOS, selection_frequencies

COLOURS = dict(zip(METHODS, ["#0072b2", "#d55e00", "#999999", "#555555", "#009e73"], strict=True))


def auc_figure(cells):
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    panels = figure.subplots(1, cells["scenario"].nunique(), sharey=True)
    for panel, (scenario, row) in zip(panels, cells.groupby("scenario"), strict=True):
        for source, label, shift, colour in [
            ("published", "Slides", -0.16, "black"),
            ("ours", "pyrtree", 0.16, "#d55e00"),
        ]:
            median, lower, upper = np.array(row[source].tolist()).T
            places, reach = np.arange(len(row)) + shift, [median - lower, upper - median]
            panel.errorbar(places, median, reach, fmt="o", ms=4, color=colour, label=label)
        panel.set_xticks(range(len(row)), row["method"], rotation=90)
        panel.set_title(f"Scenario {scenario}", size=11)
        panel.grid(axis="y", alpha=0.3)
    panels[0].set_ylabel("Test AUC: median and quartiles")
    panels[0].legend(loc="upper left", handletextpad=0)
    return figure


def selection_figure(results):
    figure = Figure(figsize=(10, 5.5), layout="constrained")
    panels = figure.subplots(2, sharex=True)
    titles = ["noise groups of 50, the others of 10", "correlated groups of 10"]
    for panel, scenario, title in zip(panels, SELECTION_SCENARIOS, titles, strict=True):
        frequencies = selection_frequencies(results, scenario)
        for place, (method, shares) in enumerate(frequencies.iterrows(), start=-2):
            panel.bar(
                shares.index + 0.16 * place, shares, 0.16, color=COLOURS[method], label=method
            )
        panel.set(title=f"Scenario {scenario}: {title}", ylabel="Runs using it, %", ylim=(0, 100))
    panels[1].set(xticks=frequencies.columns, xlabel="Group (the even ones are noise)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure
