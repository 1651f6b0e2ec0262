"""What trying a finding's remedy showed."""

from isatool.results.finding import Experiment


def outcome_of(experiment: Experiment) -> str:
    """Gives `this edit closes 85% of the gap`."""
    closed = experiment.gap_closed
    if not closed:
        return "its remedies win nothing"
    share = "more than all" if closed >= 1.005 else f"{closed:.0%}"
    return f"this edit closes {share} of the gap"


def describe_experiment(experiment: Experiment) -> str:
    verb = "took" if experiment.origin == "measured" else "is estimated to take"
    which = "" if experiment.gap_closed else "the best remedy, "
    assumed = f" That assumes that {experiment.assumes}." if experiment.assumes else ""
    return f'With {which}"{experiment.label}", the kernel {verb} {experiment.ratio:.3f}x the time.{assumed}'
