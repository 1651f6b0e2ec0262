"""Compiling for a GPU that need not be present."""

from dataclasses import replace
from pathlib import Path

from isatool.case.build_options import BuildOptions, api_of
from isatool.compilers.cache import load, store
from isatool.compilers.compiler import Compiler, Dump, Job, compiler_for
from isatool.compilers.listing import listing_of, user_variables
from isatool.compilers.source import read_source
from isatool.compilers.targets import find_target
from isatool.results.errors import InputError, Unsupported
from isatool.results.listing import Api, Listing
from isatool.toolchain.model import APIS
from isatool.toolchain.resolve import family_of, resolve_all
from isatool.worker.process import DEFAULT_DEADLINE


def compile_offline(
    source: Path,
    options: BuildOptions,
    toolchain: str | None,
    target: str,
    deadline: float = DEFAULT_DEADLINE,
    *,
    source_lines: bool = False,
) -> Listing:
    """With no toolchain named, the newest. Safe to call from several threads.

    `source_lines` costs IGC a second compile, which shows that asking for them did not change the code.
    """
    api, model = api_of(source), find_target(target)
    compiler = compiler_for(model.vendor, api)
    if compiler is None:
        raise InputError(f"There is no offline compiler of {source.suffix} files for {model.name}.")
    if options.simd and options.simd not in model.widths:
        widths = ", ".join(map(str, model.widths))
        raise InputError(f"{model.name} cannot run SIMD{options.simd}. Its widths are {widths}.")
    kernel = read_source(source, options)
    front_end = ["shaderc"] if api == "vulkan" else []
    (chain,) = resolve_all([(toolchain or f"{compiler.FAMILY}-latest", compiler.FAMILY)], also=front_end)
    inputs, variables = compiler.inputs(kernel), user_variables(compiler)
    # A worker is reused only for an equal environment, and these may have changed since it started.
    chain = replace(chain, environment=chain.environment.with_variables(**variables))
    key = None if inputs is None else (inputs, chain.fingerprint, model.name, variables, source_lines)
    dump = load(key, Dump) or _compiled(compiler, Job(kernel, chain, model, deadline, source_lines), key)
    return listing_of(
        dump, source, options, compiler, toolchain=chain.name, version=chain.version, target=model
    )


def _compiled(compiler: Compiler, job: Job, key: object | None) -> Dump:
    """A refused width is kept too, since `compare` asks for every width on every run."""
    if refusal := load(key, str):
        raise InputError(refusal)
    try:
        dump = compiler.compile_for_target(job)
    except InputError as error:
        if job.source.options.simd and type(error) in (InputError, Unsupported):
            store(key, str(error))
        raise
    store(key, dump)
    return dump


def serves(toolchain: str, api: Api) -> bool:
    """Whether the toolchain compiles that API's sources. `system` has a compiler for each."""
    family = family_of(toolchain)
    return family is None or APIS[family] == api


def for_target(toolchain: str | None, api: Api, target: str) -> str | None:
    """A case's toolchain, or None if it is for another vendor's GPUs than the target's."""
    family, compiler = toolchain and family_of(toolchain), compiler_for(find_target(target).vendor, api)
    foreign = family and compiler and APIS[family] == api and family != compiler.FAMILY
    return None if foreign else toolchain
