"""Compiling for a GPU that need not be present."""

from dataclasses import replace
from pathlib import Path

from msgspec import structs

from isatool.base.errors import InputError, Unsupported
from isatool.base.registry import Api, api_of, api_title
from isatool.case.build_options import BuildOptions
from isatool.case.variant import Variant, read_variant
from isatool.compilers.compiler import Compiler, Dump, Job, compiler_for, target_for
from isatool.compilers.listing import listing_of, user_variables
from isatool.compilers.targets import TOOLCHAINS, find_target
from isatool.languages.protocol import front_end_of
from isatool.results.listing import Listing
from isatool.toolchain.compile_cache import key_of, load, store
from isatool.toolchain.model import APIS
from isatool.toolchain.resolve import family_of, resolve_all
from isatool.worker.process import DEFAULT_DEADLINE


class OfflineCompiler:
    """For one source, and safe between threads. With no toolchain named, the newest that knows the target."""

    def __init__(self, variant: Variant, toolchain: str | None, target: str, deadline: float) -> None:
        self.variant, self.target = variant, find_target(target)
        options, front_end = variant.options, front_end_of(variant.path)
        compiler = offline_compiler(api_of(variant.path), target)
        if options.simd and options.simd not in self.target.widths:
            widths = ", ".join(map(str, self.target.widths))
            raise InputError(f"{self.target.name} cannot run SIMD{options.simd}. Its widths are {widths}.")
        name = toolchain or self.target.newest_toolchain(compiler.FAMILY)
        (chain,) = resolve_all([(name, compiler.FAMILY)], also=front_end.components)
        variables = user_variables(compiler)
        # A worker is reused only for an equal environment, and these may have changed since it started.
        self.toolchain = replace(chain, environment=chain.environment.with_variables(**variables))
        self._compiler, self._deadline = compiler, deadline
        inputs = front_end.inputs(variant)
        self._inputs = key_of(inputs and (inputs, chain.fingerprint, self.target.name, variables))

    def compile(self, *, simd: int | None = None, source_lines: bool = False) -> Listing:
        """`source_lines` costs IGC a second compile, which shows that they did not change the code."""
        options = self.variant.options
        variant = replace(self.variant, options=structs.replace(options, simd=simd or options.simd))
        chain, key = self.toolchain, self._inputs and (self._inputs, simd, source_lines)
        job = Job(variant, chain, self.target, self._deadline, source_lines)
        return listing_of(
            load(key, Dump) or self._compiled(job, key),
            variant.path,
            variant.options,
            self._compiler,
            toolchain=chain.name,
            version=chain.version,
            target=self.target,
        )

    def _compiled(self, job: Job, key: object | None) -> Dump:
        """A refused width is kept too, since `compare` asks for every width on every run."""
        if refusal := load(key, str):
            raise InputError(refusal)
        try:
            dump = self._compiler.compile_for_target(job)
        except InputError as error:
            if job.variant.options.simd and type(error) in (InputError, Unsupported):
                store(key, str(error))
            raise
        store(key, dump)
        return dump


def compile_offline(
    source: Path,
    options: BuildOptions,
    toolchain: str | None,
    target: str,
    deadline: float = DEFAULT_DEADLINE,
    *,
    source_lines: bool = False,
) -> Listing:
    compiler = OfflineCompiler(read_variant(source, options), toolchain, target, deadline)
    return compiler.compile(source_lines=source_lines)


def offline_compiler(api: Api, target: str) -> Compiler:
    model = find_target(target)
    compiler = compiler_for(model.vendor, api)
    if compiler is None:
        raise InputError(
            f"There is no offline {api_title(api)} compiler for {model.name}. "
            f"There is one for {target_for(api)}."
        )
    return compiler


def serves(toolchain: str, api: Api) -> bool:
    """Whether the toolchain compiles that API's sources. `system` has a compiler for each."""
    family = family_of(toolchain)
    return family is None or APIS[family] == api


def for_target(toolchain: str | None, api: Api, target: str, *, is_present: bool = False) -> str | None:
    """A case's toolchain, or None if it is for another vendor's GPUs, or too old for one that is present."""
    model = find_target(target)
    family, compiler = toolchain and family_of(toolchain), compiler_for(model.vendor, api)
    foreign = family and compiler and APIS[family] == api and family != compiler.FAMILY
    return None if foreign or (is_present and toolchain in TOOLCHAINS - {*model.toolchains}) else toolchain
