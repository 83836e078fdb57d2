"""Tables 6 and 7 of Eslava-Gómez and Pérez de la Cruz (2024), and how close a result must come."""

SETTINGS = (1, 2)
SIZES = (50, 100, 1000)  # training rows per class
COLUMNS = [(rows, size) for rows in ("training", "test") for size in SIZES]

# Error rates in %, by setting, in the order of COLUMNS.
ERRORS = {
    1: {
        "LDA": (36.9, 41.0, 47.2, 49.9, 49.9, 50.0),
        "LDA-pen": (37.9, 41.4, 47.3, 49.9, 49.9, 49.9),
        "Naive": (34.7, 39.3, 46.7, 49.9, 49.9, 50.0),
        "LOG": (36.9, 41.0, 47.2, 49.9, 49.9, 50.0),
        "LOG-lasso": (37.7, 41.5, 47.3, 49.9, 49.9, 49.9),
        "SVM-lin": (36.3, 40.7, 47.1, 49.5, 49.5, 49.6),
        "CG-forest": (16.6, 18.7, 19.8, 27.6, 24.1, 20.2),
        "CG-forest-step": (16.2, 18.6, 19.8, 27.6, 24.1, 20.2),
        "LOG2-step": (0.0, 16.7, 20.4, 35.2, 27.3, 21.0),
        "LOG2-lasso": (11.9, 16.8, 20.1, 30.7, 26.0, 21.3),
        "QDA": (12.0, 16.0, 20.1, 29.5, 25.5, 21.2),
        "SVM-poly2": (10.0, 14.6, 19.9, 30.7, 26.8, 21.5),
        "k-nn": (19.4, 21.3, 21.4, 36.8, 32.6, 25.1),
        "Rand-forest": (0.0, 0.1, 0.0, 40.0, 34.7, 22.8),
        "DNN": (10.7, 11.4, 19.3, 36.0, 30.0, 22.6),
        "LassoNet": (19.9, 21.5, 20.2, 33.2, 27.6, 22.5),
    },
    2: {
        "LDA": (23.8, 25.6, 27.1, 30.6, 29.1, 27.5),
        "LDA-pen": (26.5, 27.5, 28.1, 31.6, 30.3, 28.5),
        "Naive": (25.0, 26.7, 28.1, 33.6, 31.5, 28.7),
        "LOG": (23.7, 25.6, 27.2, 30.6, 29.1, 27.6),
        "LOG-lasso": (24.6, 25.7, 26.9, 29.9, 28.6, 27.4),
        "SVM-lin": (23.3, 25.2, 26.7, 31.0, 29.3, 27.3),
        "CG-forest": (16.6, 18.7, 19.9, 28.1, 24.6, 20.3),
        "CG-forest-step": (16.4, 18.7, 19.9, 28.1, 24.6, 20.3),
        "LOG2-step": (0.0, 16.4, 20.2, 34.8, 27.2, 20.8),
        "LOG2-lasso": (14.3, 17.6, 20.0, 28.3, 25.0, 21.1),
        "QDA": (12.1, 15.9, 20.0, 29.1, 25.4, 21.1),
        "SVM-poly2": (9.4, 13.7, 19.5, 32.3, 28.4, 21.6),
        "k-nn": (20.8, 21.4, 21.3, 33.3, 30.0, 24.9),
        "Rand-forest": (0.0, 0.2, 0.6, 30.9, 28.4, 23.1),
        "DNN": (9.3, 12.9, 19.3, 31.2, 29.0, 22.7),
        "LassoNet": (16.8, 17.8, 20.3, 30.3, 27.6, 22.5),
    },
}
BAYES_ERRORS = {1: 20.1, 2: 20.2}

# The report leaves nothing open about these methods, so only Monte Carlo error is allowed for.
EXACT_METHODS = ("LDA", "Naive", "CG-forest", "CG-forest-step", "QDA")
EXACT_TOLERANCES = dict(zip(COLUMNS, (1.2, 0.9, 0.35, 0.7, 0.5, 0.35), strict=True))
OTHER_TOLERANCE = 1.5  # for test errors
# By setting and method, the rows whose misses docs/report-study.md accounts for. They stay marked.
KNOWN_MISSES = {(1, "Rand-forest"), (1, "DNN"), (2, "SVM-poly2")}


def published(setting, method, rows, size):
    """None for a method that the tables leave out."""
    errors = ERRORS[setting].get(method)
    return errors and errors[COLUMNS.index((rows, size))]
