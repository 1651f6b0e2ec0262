"""The fake is an H100's governor, as it was measured: one step up after each 0.2 s of work."""

from isatool.engine.run.gpu_clock import climb

STEPS = [345, 600, 900, 1275, 1590, 1845, 1980]


def climbed(steps):
    spent = [0.0]

    def work():
        spent[0] += 0.01

    reached = climb(work, lambda: steps[min(int(spent[0] / 0.2), len(steps) - 1)], 1980, lambda: spent[0])
    return reached, round(spent[0], 1)


def test_it_works_through_every_plateau_and_no_longer():
    assert climbed(STEPS) == (1980, 1.2)
    assert climbed([1980]) == (1980, 0)


def test_a_clock_that_is_held_lower_is_given_up_on():
    assert climbed(STEPS[:3]) == (900, 0.9)
    assert climbed(range(300, 1000))[1] == 4
