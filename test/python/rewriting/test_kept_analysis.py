"""The rewriter keeps the snapshot and the analyses true."""

import pytest
from fuzz.search import search

from mlir_memopt.analysis.memory import Memory


def test_the_kept_analysis_agrees_with_a_fresh_one():
    names = ["memopt-fold-views", "memopt-elide-copies", "memopt-pipeline"]
    violation, tally = search(names, seed=3, count=10, shrink_seconds=10, checks_analyses=True)
    if violation:
        pytest.fail(str(violation), pytrace=False)
    assert tally.rewrites["memopt-fold-views", "read"] > 0


def test_an_analysis_that_goes_stale_is_found(monkeypatch):
    monkeypatch.setattr(Memory, "follow", lambda *arguments: None)
    violation, _ = search(["memopt-fold-views"], 0, 60, shrink_seconds=0.1, checks_analyses=True)
    assert "the kept analysis lacks an access" in str(violation)
