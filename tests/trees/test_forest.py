import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss, roc_auc_score

from pyrtree import GroupForestClassifier
from pyrtree.arrays import Segments
from pyrtree.datasets import make_grouped
from pyrtree.trees.forest import classifier, scores
from pyrtree.trees.forest.draws import Lottery
from pyrtree.trees.forest.ensemble import smallest_split
from tests.helpers import assert_close, gaussian_classes, mixed_frame


def forest(groups=None, **options):
    return GroupForestClassifier(groups, **{"n_estimators": 40, "random_state": 0, **options})


def held_out_auc(model, X, y, n_training=500):
    model.fit(X[:n_training], y[:n_training])
    return roc_auc_score(y[n_training:], model.predict_proba(X[n_training:])[:, 1])


def gappy_frame(n_rows=300, n_classes=3):
    X, y = mixed_frame(n_rows, n_classes)
    X = X.astype({"smokes": "boolean"})
    return X.mask(np.random.default_rng(1).random(X.shape) < 0.15), y


def test_combining_groups_comes_near_the_best_linear_rule():
    X, y, groups = make_grouped(1500, scenario=3, random_state=0)
    assert held_out_auc(forest(groups), X, y) > 0.965  # Bayes' rule has 0.982


def test_clusters_reveal_xor():
    random = np.random.default_rng(0)
    X, signs = random.normal(size=(1500, 120)), random.choice([-1, 1], (1500, 2))
    X[:, :20] += 0.5 * signs.repeat(10, axis=1)
    y, groups = signs[:, 0] != signs[:, 1], np.arange(120) // 10
    assert held_out_auc(forest(groups), X, y) > 0.9
    assert held_out_auc(forest(groups, beyond_means=False), X, y) < 0.8


def test_spread_reveals_unequal_variances():
    random = np.random.default_rng(0)
    X, y, groups = random.normal(size=(1500, 60)), random.random(1500) < 0.5, np.arange(60) // 10
    X[y, :20] *= 1.3
    assert held_out_auc(forest(groups), X, y) > 0.8
    assert held_out_auc(forest(groups, beyond_means=False), X, y) < 0.7


@pytest.mark.parametrize("splitter", ["lda", "penalized", RidgeClassifier()], ids=str)
def test_every_split_rule_serves(splitter):
    X, y, groups = make_grouped(700, scenario=2, random_state=0)
    model = forest(groups, splitter=splitter, n_estimators=10, max_depth=2)
    assert held_out_auc(model, X, y, 300) > 0.83


def columns_by_split(model):
    found = model._ensemble.scores
    return np.split(found.columns, found.bounds[1:-1])


def test_a_split_uses_only_what_it_may_draw():
    X, y, groups = make_grouped(scenario=3, random_state=0)
    for options, most_groups, most_columns in [
        ({"combine": False}, 1, 10),
        ({"max_groups": 3, "max_features": 4}, 3, 12),
        ({"max_groups": 0.5, "max_features": "sqrt"}, 6, 24),
    ]:
        splits = columns_by_split(forest(groups, **options).fit(X, y))
        assert max(len(set(groups[own])) for own in splits) == most_groups
        assert max(map(len, splits)) == most_columns


def test_every_group_and_column_is_drawn_equally_often():
    sizes = np.array([1, 5, 2, 7, 3])
    lottery = Lottery(Segments(sizes), 2, np.minimum(sizes, 2))
    columns = lottery.draw(20_000, np.random.default_rng(0)).columns
    expected = (2 / 5 * np.minimum(sizes, 2) / sizes).repeat(sizes)
    assert_close(np.bincount(columns.ravel())[:-1] / 20_000, expected, 0.012)
    assert all(len(set(own[own < 18])) == (own < 18).sum() for own in columns[:500])


def score_by(way, monkeypatch):
    monkeypatch.setattr(scores, "_COST_OF_A_PRODUCT", -np.inf if way == "product" else np.inf)
    monkeypatch.setattr(scores, "_COST_OF_A_COLUMN", 1 if way == "tables" else 1000)


@pytest.mark.parametrize("way", ["product", "terms"])
def test_every_way_of_scoring_gives_the_same_forest_and_importance(way, monkeypatch):
    X, y = gaussian_classes(600, 8)
    X[:, 6:] *= 1 + 2 * y[:, None]
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    results = []
    for each in ("tables", way):
        score_by(each, monkeypatch)
        model = forest(np.arange(8) // 2, max_groups=1, oob_importance=True).fit(X, y)
        results.append(np.append(model.predict_proba(X), model.oob_importances_))
    assert 0 < model._ensemble.scores.is_folded.mean() < 1
    assert_close(*results)


def test_predicting_does_not_enlarge_the_pickle():
    X, y = gaussian_classes(600, 8)
    model = forest(shrinkage=0).fit(X, y)
    before = len(pickle.dumps(model._ensemble.scores))
    model.predict_proba(X)
    assert len(pickle.dumps(model._ensemble.scores)) == before


@pytest.mark.parametrize("way", ["product", "terms", "tables"])
def test_a_plain_tree_sends_its_own_rows_to_their_pure_leaves(way, monkeypatch):
    """So predicting agrees with growing, with gaps and every kind of split."""
    score_by(way, monkeypatch)
    X, y = gaussian_classes(3000, 8)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    options = {"n_estimators": 1, "shrinkage": 0, "calibrate": False, "oob_score": True}
    model = forest(np.arange(8) // 2, **options).fit(X, y)
    is_seen = np.isnan(model.oob_decision_function_[:, 0])
    assert is_seen.mean() == pytest.approx(1 - 1 / np.e, abs=0.03)
    probabilities = model.predict_proba(X)
    assert_close(probabilities[is_seen], np.eye(3)[y[is_seen]])
    assert_close(probabilities[~is_seen], model.oob_decision_function_[~is_seen])


def test_out_of_bag_results_foretell_those_on_new_rows():
    X, y = gappy_frame(3000)
    model = forest(oob_score=True).fit(X[:1500], y[:1500])
    assert model.oob_score_ == pytest.approx(model.score(X[1500:], y[1500:]), abs=0.04)
    on_new_rows = log_loss(y[1500:], model.predict_proba(X[1500:]))
    assert log_loss(y[:1500], model.oob_decision_function_) == pytest.approx(on_new_rows, abs=0.06)
    plain = forest(shrinkage=0, calibrate=False).fit(X[:1500], y[:1500])
    assert on_new_rows < log_loss(y[1500:], plain.predict_proba(X[1500:]))


def test_noise_gets_the_priors():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(800, 10)), random.random(800) < 0.2
    probabilities = forest().fit(X[:400], y[:400]).predict_proba(X[400:])[:, 1]
    assert np.abs(probabilities - y[:400].mean()).mean() < 0.03


def test_class_weights_move_the_probabilities_as_bayes_rule_says():
    X, y, groups = make_grouped(3000, scenario=1, random_state=0)
    plain, weighted = (
        forest(groups, class_weight=weights).fit(X[:2000], y[:2000]).predict_proba(X[2000:])
        for weights in (None, {1: 3})
    )
    expected = 3 * plain[:, 1] / (plain[:, 0] + 3 * plain[:, 1])
    assert np.abs(weighted[:, 1] - expected).mean() < 0.04


def test_importance_tells_signal_from_noise():
    X, y, groups = make_grouped(scenario=3, random_state=0)
    model = forest(groups, n_estimators=100, oob_importance=True).fit(X, y)
    frame = model.oob_importances_
    assert (frame["importance"][::2] > 2 * frame["se"][::2]).all()
    assert (frame["importance"][1::2].abs() < 2 * frame["se"][1::2]).all()
    assert_close(frame["importance_per_column"], frame["importance"] / 10)
    assert model.group_importances_[::2].min() > model.group_importances_[1::2].max()
    assert not hasattr(model.set_params(oob_importance=False).fit(X, y), "oob_importances_")


def test_a_shared_column_is_permuted_in_every_group_that_has_it():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(400, 2)), columns=["signal", "noise"])
    X["town"] = random.choice(["a", "b", "c"], 400)
    groups = {"a": ["signal"], "b": ["signal", "town"], "c": ["noise"]}
    frame = forest(groups, oob_importance=True).fit(X, X["signal"] > 0).oob_importances_
    assert frame["size"].tolist() == [1, 2, 1]
    assert_close(frame["importance"], [0.95, 0.95, 0], 0.06)  # then wrong half the time


def test_constant_columns_do_not_stop_a_tree():
    X, y = gaussian_classes(300, 2, 2)
    padded = np.hstack([X, np.zeros((300, 6))])
    assert held_out_auc(forest(), padded, y, 200) == pytest.approx(
        held_out_auc(forest(), X, y, 200), abs=0.04
    )
    assert_close(
        forest(calibrate=False).fit(padded[:, 2:], y).predict_proba(padded[:1, 2:])[0],
        np.bincount(y) / 300,
        0.02,
    )


def results(**options):
    X, y = gappy_frame()
    model = forest(oob_score=True, oob_importance=True, **options).fit(X, y)
    by_group = model.oob_importances_.assign(gain=model.group_importances_)
    return np.concatenate([model.predict_proba(X), model.oob_decision_function_, by_group], None)


@pytest.fixture
def many_stands(monkeypatch):
    """As on large data: two rounds of work, the pilot and the rest, each of several tasks."""
    monkeypatch.setattr(classifier, "_STAND_ENTRIES", 2**12)
    monkeypatch.setattr(classifier, "_ROWS_FOR_A_PILOT", 1)


@pytest.mark.usefixtures("many_stands")
def test_the_results_depend_on_the_seed_and_not_on_the_jobs():
    assert np.array_equal(results(), results(n_jobs=2))
    assert not np.array_equal(results(), results(random_state=1))


@pytest.mark.usefixtures("many_stands")
def test_a_dask_cluster_gives_the_serial_results():
    from dask.distributed import Client, get_task_stream

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        Client(n_workers=2, processes=True, **options),
        get_task_stream() as stream,
        joblib.parallel_config(backend="dask"),
    ):
        on_cluster = results(n_jobs=-1)
    assert len({task["worker"] for task in stream.data}) == 2
    assert np.array_equal(on_cluster, results())


def test_a_progress_bar_shows_on_request(capsys):
    X, y = gaussian_classes()
    forest().fit(X, y)
    assert capsys.readouterr().err == ""
    forest(progress=True).fit(X, y)
    assert "40/40" in capsys.readouterr().err


def test_splits_that_shrinkage_would_cut_off_are_not_grown(monkeypatch):
    X, y, groups = make_grouped(4000, scenario=1, random_state=0)
    quick = forest(groups)
    auc = held_out_auc(quick, X, y, 2500)
    monkeypatch.setattr(classifier, "smallest_split", lambda *_: 2)
    assert held_out_auc(forest(groups), X, y, 2500) == pytest.approx(auc, abs=0.01)
    assert quick._ensemble.shape.n_roots == 40

    ensemble = forest(groups, shrinkage=0).fit(X[:1000], y[:1000])._ensemble
    for shrinkage in (50, 400, 3000):
        survives = ensemble.kept_effects(np.array([shrinkage]))[:, 0] > 0
        smallest = ensemble.shape.counts.sum(axis=1)[survives].min()
        assert 0.7 * smallest <= smallest_split(shrinkage, 1000) <= smallest


def test_a_class_too_rare_for_a_proportional_sample_is_still_predicted():
    X, y = np.random.default_rng(0).normal(size=(20_100, 6)), np.arange(20_100) >= 19_991
    X[y, :3] += 4
    assert forest().fit(X[:20_000], y[:20_000]).predict(X[20_000:]).mean() > 0.7


def test_copies_of_rows_do_not_make_it_overconfident():
    X, y = gaussian_classes(1300, n_classes=2)
    once, twice = (
        log_loss(y[300:], forest().fit(X[rows], y[rows]).predict_proba(X[300:]))
        for rows in (np.arange(300), np.arange(600) % 300)
    )
    assert twice == pytest.approx(once, abs=0.03)


def test_rows_that_are_alike_by_chance_are_no_copies():
    X = np.random.default_rng(0).integers(2, size=(600, 3))
    assert forest(oob_score=True).fit(X, X.sum(axis=1) % 2).oob_score_ > 0.9


def test_classes_of_one_row_do_not_flatten_the_probabilities():
    random = np.random.default_rng(0)
    y = np.arange(412) % 8
    X = 2 * random.normal(size=(8, 8))[y] + random.normal(size=(412, 8))
    plain = forest(calibrate=False, shrinkage=0).fit(X[:12], y[:12]).score(X[12:], y[12:])
    assert forest().fit(X[:12], y[:12]).score(X[12:], y[12:]) > plain - 0.1
