import pickle

import numpy as np

from bigcomm.engine.mirror import Mirror, Patch


def test_the_receiver_gets_the_same_bits_whatever_changes():
    rng, sender, receiver = np.random.default_rng(0), Mirror(), Mirror()
    labels, totals, patched = np.arange(100, dtype=np.int32), np.zeros(100), 0
    for turn in range(200):
        labels[rng.integers(100, size=rng.choice([0, 3, 90]))] = turn
        totals[rng.integers(100, size=2)] = rng.choice([0.0, -0.0, np.nan, 1.0])
        others = [labels, totals, labels[::2], totals > 0, totals.reshape(10, 10), 0.5]
        shared = [labels, totals, others[rng.integers(6)]][rng.choice([0, 0, 0, 1]) :]
        sent = pickle.loads(pickle.dumps(sender.patches(shared)))
        patched += sum(isinstance(item, Patch) for item in sent)
        for got, given in zip(map(np.asarray, receiver.apply(sent)), shared, strict=True):
            assert (got.shape, got.tobytes()) == (np.shape(given), np.asarray(given).tobytes())
    assert patched > 100
