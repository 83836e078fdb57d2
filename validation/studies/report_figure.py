"""The report's Figure 3, with the published test errors laid over it."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .report_published import BAYES_ERRORS, SETTINGS, SIZES

COLOURS = dict(zip(SIZES, ["#0072b2", "#d55e00", "#009e73"], strict=True))
TEST = {"marker": "o", "markersize": 5, "linestyle": ""}
TRAINING = {"marker": "v", "markersize": 5, "linestyle": "", "markerfacecolor": "none"}
PUBLISHED = {"marker": "_", "markersize": 9, "linestyle": "", "color": "black", "zorder": 3}
BAYES = {"linestyle": "--", "linewidth": 1, "color": "grey"}


def error_figure(cells):
    figure = Figure(figsize=(10.5, 8), layout="constrained")
    panels = figure.subplots(len(SETTINGS), sharex=True)
    place = {method: k for k, method in enumerate(cells["method"].unique())}
    for (setting, size, rows), part in cells.groupby(["setting", "size", "rows"]):
        panel = panels[SETTINGS.index(setting)]
        places = part["method"].map(place) + 0.24 * (SIZES.index(size) - 1)
        if rows == "training":
            panel.plot(places, part["ours"], color=COLOURS[size], **TRAINING)
        else:
            reach = 2 * part["standard_error"]
            panel.errorbar(places, part["ours"], reach, color=COLOURS[size], **TEST)
            panel.plot(places, part["published"], **PUBLISHED)
    for panel, setting, means in zip(panels, SETTINGS, ["equal", "different"], strict=True):
        panel.axhline(BAYES_ERRORS[setting], **BAYES)
        panel.set(title=f"Setting {'I' * setting}: {means} marginal means", ylabel="Error, %")
        panel.set_xticks([k + 0.5 for k in place.values()], minor=True)
        panel.grid(axis="x", which="minor", alpha=0.3)
    panels[-1].set_xticks(range(len(place)), place, rotation=45, ha="right")
    panels[-1].set_xlim(-0.5, len(place) - 0.5)

    keys = {f"{size} per class": {"color": COLOURS[size], "linewidth": 6} for size in SIZES} | {
        "Test, ± 2 s.e.": TEST | {"color": "grey"},
        "Published test": PUBLISHED,
        "Training": TRAINING | {"color": "grey"},
        "Bayes error": BAYES,
    }
    handles = [Line2D([], [], label=label, **style) for label, style in keys.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=7, columnspacing=1)
    return figure
