"""Compiling for a GPU that need not be present."""

from collections.abc import Iterator
from concurrent.futures import Future, as_completed
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from isatool.base.errors import EnvironmentFailure, InputError, Unsupported
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.base.registry import Api, api_of, api_title, language_of
from isatool.case.build_options import BuildOptions
from isatool.case.variant import Variant, read_variant
from isatool.compilers.compiler import (
    CompileJob,
    Compiler,
    Dump,
    compiler_for,
    listing_of,
    target_for,
    user_variables,
)
from isatool.compilers.source_lines import with_source_lines, without_lines
from isatool.compilers.targets import TOOLCHAINS, find_target
from isatool.languages.protocol import front_end_of
from isatool.results.listing import Listing
from isatool.toolchain.catalogue import FAMILIES
from isatool.toolchain.compile_cache import key_of, load, store
from isatool.toolchain.resolve import family_of, resolve_all
from isatool.worker.pool import has_spare_cores
from isatool.worker.process import DEFAULT_DEADLINE


class OfflineCompiler:
    """Compiles one source, from any thread. The default toolchain is the newest for the target."""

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

    def compile(self, *, simd: int | None = None) -> Listing:
        options = self.variant.options
        variant = replace(self.variant, options=structs.replace(options, simd=simd or options.simd))
        key = self._inputs and (self._inputs, simd)
        job = CompileJob(variant, self.toolchain, self.target, self._deadline, source_lines=False)
        return self._listing_of(load(key, Dump) or self._compiled(job, key), variant)

    def with_source_lines(self, timed: Listing | None = None) -> Listing:
        """Marks them in its own listing, or in that of a present GPU's build. It costs a second compile."""

        def plain() -> Listing:
            return timed or self.compile()

        if not language_of(self.variant.path).is_text:
            return without_lines(plain(), "no-source")
        if (trace := self._compiler.TRACE) is None:
            return without_lines(plain(), "compiler")

        def build_with_lines(variant: Variant) -> Listing:
            job = CompileJob(variant, self.toolchain, self.target, self._deadline, source_lines=True)
            return self._listing_of(self._compiler.compile_for_target(job), variant)

        key = self._inputs and (self._inputs, timed and timed.text)
        return with_source_lines(self.variant, plain, build_with_lines, trace, key)

    def _listing_of(self, dump: Dump, variant: Variant) -> Listing:
        return listing_of(
            dump,
            variant.path,
            variant.options,
            self._compiler,
            toolchain=self.toolchain.name,
            version=self.toolchain.version,
            target=self.target,
        )

    def _compiled(self, job: CompileJob, key: object | None) -> Dump:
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
    return compiler.with_source_lines() if source_lines else compiler.compile()


def offline_compiler(api: Api, target: str) -> Compiler:
    model = find_target(target)
    compiler = compiler_for(model.vendor, api)
    if compiler is None:
        raise InputError(
            f"There is no offline {api_title(api)} compiler for {model.name}. "
            f"Other targets have one, such as {target_for(api)}."
        )
    return compiler


def compiles_api(toolchain: str, api: Api) -> bool:
    """True if the toolchain compiles that API's sources. `system` has a compiler for each."""
    family = family_of(toolchain)
    return family is None or FAMILIES[family].api == api


def for_target(toolchain: str | None, api: Api, target: str, *, is_present: bool = False) -> str | None:
    """Returns the toolchain, or None if it is another vendor's, or too old for a present GPU."""
    model = find_target(target)
    family, compiler = toolchain and family_of(toolchain), compiler_for(model.vendor, api)
    foreign = family and compiler and FAMILIES[family].api == api and family != compiler.FAMILY
    return None if foreign or (is_present and toolchain in TOOLCHAINS - {*model.toolchains}) else toolchain


class OtherWidths(Threads):
    """Compiles the SIMD widths that the compiler passed over. There are none if a width is required."""

    def __init__(self, compiler: OfflineCompiler) -> None:
        # A second Mesa takes longer to start than most shaders take to compile.
        side_by_side = compiler.toolchain.family not in ("mesa", "radv") or has_spare_cores()
        super().__init__(None if side_by_side else 1)
        self._compiler = compiler
        self._widths = () if compiler.variant.options.simd else compiler.target.widths
        self._builds: dict[int, Future[Listing]] = {}
        # The widest is seldom the compiler's own choice, and takes longest by far. So it does not wait.
        if side_by_side and len(self._widths) > 1:
            self._build(self._widths[-1])

    def besides(self, chosen: Listing) -> Iterator[Listing]:
        """Yields each other width that compiles, as soon as it is done."""
        widths = () if chosen.build.width_in_source else self._widths
        builds = {self._build(width): width for width in widths if width != chosen.simd_width}
        for done in as_completed(builds):
            try:
                yield done.result()
            except InputError:
                # A kernel need not fit every width.
                continue
            except EnvironmentFailure as failure:
                name = self._compiler.variant.path.name
                progress().say(f"{name} is not compared at SIMD{builds[done]}: {failure}")

    def _build(self, width: int) -> Future[Listing]:
        if width not in self._builds:
            self._builds[width] = self.submit(self._compiler.compile, simd=width)
        return self._builds[width]
