from .case.build_options import BuildOptions as BuildOptions
from .measure.plan import Plan as Plan
from .results.encoding import to_json as to_json
from .results.errors import CheckFailed as CheckFailed
from .results.errors import CompileError as CompileError
from .results.errors import EnvironmentFailure as EnvironmentFailure
from .results.errors import InputError as InputError
from .results.errors import IsatoolError as IsatoolError
from .results.progress import Progress as Progress
from .results.progress import set_progress as set_progress
from .results.run_folder import load_run as load_run
from .workflows.bug.run import bug as bug
from .workflows.capture import capture as capture
from .workflows.cases import cases as cases
from .workflows.compare.run import compare as compare
from .workflows.devices import devices as devices
from .workflows.diff import diff as diff
from .workflows.doctor import doctor as doctor
from .workflows.dump import dump as dump
from .workflows.inspect import inspect as inspect
from .workflows.new import new as new
from .workflows.report import render_report as render_report
from .workflows.time import time as time
from .workflows.toolchains import install_toolchains as install_toolchains
from .workflows.toolchains import list_toolchains as list_toolchains
from .workflows.toolchains import remove_toolchains as remove_toolchains

__version__: str
