"""The worker's end of a probe run."""

from typing import Any

from isatool.base.registry import Api
from isatool.probes.backends.apis import api_module
from isatool.probes.backends.protocol import Kernel, Unsupported
from isatool.probes.bench import Bench
from isatool.probes.model import Test
from isatool.probes.outcome import Figure, WrongData
from isatool.results.probe import Status
from isatool.results.timing import DeviceKind

Outcome = Figure | tuple[Status, str]

_bench: Bench
_code: dict[Kernel, Any] = {}


def open_bench(api: Api, position: int, kind: DeviceKind) -> int:
    """Returns the size of the device's largest buffer."""
    global _bench
    _bench = Bench(api_module(api).open_prober(position, _code), kind)
    return _bench.prober.largest_buffer


def run_test(test: Test, code: dict[Kernel, Any], max_seconds: float) -> Outcome:
    _code.update(code)
    _bench.max_seconds = max_seconds
    try:
        return test.run(_bench, test.setup)
    except Unsupported as refusal:
        return "unsupported", str(refusal)
    except WrongData as difference:
        return "wrong", str(difference)
