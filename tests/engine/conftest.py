import pytest

from bigcomm.engine import spill


@pytest.fixture
def no_room(monkeypatch):
    """Edges go to disk, as they do when the per-node state takes all of `memory_limit`."""

    def fill():
        budget = property(lambda _: 0, lambda *_: None)
        monkeypatch.setattr(spill.Spill, "budget", budget, raising=False)

    return fill
