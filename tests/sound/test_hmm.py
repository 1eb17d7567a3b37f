import numpy as np

from tocai.extractors.effects.frame_hmm import find_transitions
from tocai.extractors.hmm import adapt
from tocai.extractors.media.frames import FramePairs


def test_adapting_mends_a_poor_guess():
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 2, 5, 0, 5, 2], 60)
    rows = rng.normal(truth[:, None], 1, (len(truth), 2))
    guess = np.where(rng.random(len(truth)) < 0.25, rng.choice([0, 2, 5], len(truth)), truth)
    states, chances = adapt(rows, guess, stay=0.99)
    assert np.mean(guess == truth) < 0.9 < 0.98 < np.mean(states == truth)
    assert 0.9 < chances.mean() <= 1


def test_cuts_and_a_dissolve_but_no_flash_or_pan():
    rng = np.random.default_rng(0)
    histogram, pixels, speeds = rng.uniform(0, 0.01, (3, 600)).astype("f4")
    histogram[[50, 200, 500]], pixels[[50, 200, 500]] = 0.5, 0.2
    histogram[100:125] += 0.06
    pixels[100:125] += 0.01
    pixels[300:380] += 0.06
    speeds[300:380] += 0.5
    histogram[420:422], pixels[420:422] = 0.8, 0.4
    found = find_transitions(FramePairs(np.arange(600) / 25, histogram, pixels), speeds)
    assert [(first, last) for first, last, _ in found] == [(50, 50), (100, 124), (200, 200), (500, 500)]


def test_a_still_picture_has_no_transitions():
    for count in (1, 2, 3, 500):
        zeros = np.zeros(count, "f4")
        assert find_transitions(FramePairs(np.arange(count) / 25, zeros, zeros), zeros) == []
