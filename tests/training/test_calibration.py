import math

import pytest

from logwitness.training.examples import Example

calibration = pytest.importorskip("logwitness.training.calibration")


def test_an_overconfident_model_is_brought_to_its_accuracy():
    logits = [[12.0, 0, 0, 0, 0, 0, 0, 0]] * 10
    examples = [Example("started", "normal")] * 7 + [Example("segfault", "crash")] * 3

    temperature = calibration.fit_temperature(logits, examples)

    assert 1 / (1 + 7 * math.exp(-12 / temperature)) == pytest.approx(0.7, abs=0.01)
    before, after = (calibration.score(logits, examples, value) for value in (1, temperature))
    assert (before.calibration_error, after.accuracy, after.keyword_accuracy) == (0.3, 0.7, 1)
    assert after.calibration_error < 0.01
    assert after.confusion["crash"]["normal"] == 3
