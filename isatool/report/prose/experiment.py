"""What trying a finding's remedy showed."""

from isatool.results.finding import Experiment


def outcome_of(experiment: Experiment) -> str:
    """Gives `this edit closes 85% of the gap`."""
    closed = experiment.gap_closed
    if not closed:
        return "its remedies win nothing"
    return "this edit reverses the gap" if closed >= 1.005 else f"this edit closes {closed:.0%} of the gap"


def advice_after(experiment: Experiment | None, advice: str) -> str:
    """An edit that has won replaces advice that is only a guess."""
    if not (experiment and experiment.gap_closed):
        return advice
    assume = f" --assume {experiment.edit}" if experiment.assumes else ""
    return f"Make that edit. `isatool tune{assume}` writes the patch, and looks for a better one."


def describe_experiment(experiment: Experiment) -> str:
    verb = "took" if experiment.origin == "measured" else "is estimated to take"
    which = "" if experiment.gap_closed else "the best remedy, "
    assumed = f" That assumes that {experiment.assumes}." if experiment.assumes else ""
    return f'With {which}"{experiment.label}", the kernel {verb} {experiment.ratio:.3f}x the time.{assumed}'
