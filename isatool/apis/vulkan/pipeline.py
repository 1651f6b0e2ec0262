"""A compute pipeline with the layout that its shader declares, and the code that the driver made for it."""

import struct
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import vulkan as vk

from isatool.apis.binary import Binary, save, wanted_form
from isatool.apis.vulkan.device import LogicalDevice
from isatool.apis.vulkan.names import descriptor_type
from isatool.apis.vulkan.needs import bindings_of, stage_flags
from isatool.apis.vulkan.physical import text_in
from isatool.base.errors import CompileError
from isatool.case.interface import SPEC_FORMATS, KernelInterface
from isatool.languages.spirv.shader import Shader

_COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT


@dataclass(frozen=True, eq=False)
class Pipeline:
    handle: Any
    layout: Any
    set_layouts: list[Any]
    """The index is the set number. A set that the shader skips has an empty layout."""
    interface: KernelInterface
    _owned: ExitStack

    def record_binding(self, commands: Any, sets: Any, pushed: bytes) -> None:
        """`sets` is None for a shader with no descriptors."""
        point = vk.VK_PIPELINE_BIND_POINT_COMPUTE
        vk.lib.vkCmdBindPipeline(commands, point, self.handle)
        if sets is not None:
            vk.lib.vkCmdBindDescriptorSets(commands, point, self.layout, 0, len(sets), sets, 0, vk.ffi.NULL)
        if pushed:
            vk.lib.vkCmdPushConstants(commands, self.layout, _COMPUTE, 0, len(pushed), pushed)

    def destroy(self) -> None:
        self._owned.close()


def create_pipeline(device: LogicalDevice, shader: Shader, cached: bytes = b"") -> Pipeline:
    """`device` must have been opened for this shader. `cached` is the pipeline cache of an earlier build."""
    with ExitStack() as owned:
        set_layouts = []
        for bindings in _bindings_by_set(shader.interface):
            description = vk.VkDescriptorSetLayoutCreateInfo(pBindings=bindings or None)
            set_layouts.append(vk.vkCreateDescriptorSetLayout(device.handle, description, None))
            owned.callback(vk.vkDestroyDescriptorSetLayout, device.handle, set_layouts[-1], None)
        size = shader.interface.push_constant_bytes
        ranges = [vk.VkPushConstantRange(stageFlags=_COMPUTE, offset=0, size=size)] if size else None
        description = vk.VkPipelineLayoutCreateInfo(
            pSetLayouts=set_layouts or None, pPushConstantRanges=ranges
        )
        layout = vk.vkCreatePipelineLayout(device.handle, description, None)
        owned.callback(vk.vkDestroyPipelineLayout, device.handle, layout, None)
        handle = _compile(device, shader, layout, cached)
        owned.callback(vk.vkDestroyPipeline, device.handle, handle, None)
        return Pipeline(handle, layout, set_layouts, shader.interface, owned.pop_all())


def _bindings_by_set(interface: KernelInterface) -> list[list[Any]]:
    bound = bindings_of(interface)
    sets: list[list[Any]] = [[] for _ in range(max((number + 1 for number, _ in bound), default=0))]
    for (number, binding), (kind, count) in bound.items():
        sets[number].append(
            vk.VkDescriptorSetLayoutBinding(
                binding=binding,
                descriptorType=getattr(vk, descriptor_type(kind)),
                descriptorCount=count,
                stageFlags=_COMPUTE,
            )
        )
    return sets


def _compile(device: LogicalDevice, shader: Shader, layout: Any, cached: bytes) -> Any:
    description = vk.VkShaderModuleCreateInfo(codeSize=len(shader.spirv), pCode=shader.spirv)
    module = vk.vkCreateShaderModule(device.handle, description, None)
    width = None
    if shader.simd:
        width = vk.VkPipelineShaderStageRequiredSubgroupSizeCreateInfo(requiredSubgroupSize=shader.simd)
    # A struct nested by value does not keep alive what it points to, so each has a variable.
    specialisation = _specialisation(shader.interface)
    stage = vk.VkPipelineShaderStageCreateInfo(
        pNext=width,
        flags=sum(stage_flags(shader).values()),
        stage=_COMPUTE,
        module=module,
        pName=shader.interface.entry,
        pSpecializationInfo=specialisation,
    )
    description = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
    try:
        if wanted_form() or cached:
            return _create_and_dump(device, description, cached)
        return vk.vkCreateComputePipelines(device.handle, vk.VK_NULL_HANDLE, 1, [description], None)[0]
    except vk.VkError as error:
        raise CompileError(
            f"{shader.name}: {device.physical.title} could not compile it ({type(error).__name__}).\n"
            f"{shader.warnings}".strip()
        ) from None
    finally:
        vk.vkDestroyShaderModule(device.handle, module, None)


def _specialisation(interface: KernelInterface) -> Any:
    entries, data = [], b""
    for constant in interface.spec_constants:
        if constant.overridden:
            value = struct.pack(SPEC_FORMATS[constant.dtype], constant.value)
            entries.append(
                vk.VkSpecializationMapEntry(constantID=constant.id, offset=len(data), size=len(value))
            )
            data += value.ljust(8, b"\0")
    if not entries:
        return None
    return vk.VkSpecializationInfo(pMapEntries=entries, dataSize=len(data), pData=vk.ffi.new("char[]", data))


def _create_and_dump(device: LogicalDevice, description: Any, cached: bytes) -> Any:
    """Creates the pipeline of a VkComputePipelineCreateInfo, and saves the driver's code and statistics."""
    described = "pipelineExecutableInfo" in device.features
    as_text = described and wanted_form() == "text"
    if described:
        description.flags |= vk.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR
    if as_text:
        description.flags |= vk.VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR
    initial = vk.ffi.new("char[]", cached)
    contents = vk.VkPipelineCacheCreateInfo(initialDataSize=len(cached), pInitialData=initial)
    cache = vk.vkCreatePipelineCache(device.handle, contents, None)
    try:
        pipeline = vk.vkCreateComputePipelines(device.handle, cache, 1, [description], None)[0]
        executable = vk.VkPipelineExecutableInfoKHR(pipeline=pipeline, executableIndex=0)
        save(
            Binary(
                data=_cache_data(device, cache),
                statistics=_statistics(device, executable) if described else {},
                texts=_texts(device, executable) if as_text else {},
                subgroup_size=_subgroup_size(device, pipeline) if as_text else None,
                device_uuid=device.physical.uuid,
            )
        )
    finally:
        vk.vkDestroyPipelineCache(device.handle, cache, None)
    return pipeline


def _cache_data(device: LogicalDevice, cache: Any) -> bytes:
    size = vk.ffi.new("size_t *")
    vk.lib.vkGetPipelineCacheData(device.handle, cache, size, vk.ffi.NULL)
    data = vk.ffi.new("char[]", size[0])
    vk.lib.vkGetPipelineCacheData(device.handle, cache, size, data)
    return bytes(vk.ffi.buffer(data, size[0]))


def _subgroup_size(device: LogicalDevice, pipeline: Any) -> int:
    kind = vk.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR
    # An element does not keep its array alive.
    executables = _Query(device, vk.VkPipelineInfoKHR(pipeline=pipeline), "Properties", kind).ask()
    return int(executables[0].subgroupSize)


def _statistics(device: LogicalDevice, executable: Any) -> dict[str, int]:
    query = _Query(device, executable, "Statistic", vk.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR)
    whole_numbers = (
        vk.VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR,
        vk.VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR,
    )
    return {text_in(each.name): each.value.i64 for each in query.ask() if each.format in whole_numbers}


def _texts(device: LogicalDevice, executable: Any) -> dict[str, str]:
    kind = vk.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR
    query = _Query(device, executable, "InternalRepresentation", kind)
    # The first answer gives the sizes.
    buffers = [vk.ffi.new("char[]", each.dataSize + 1) for each in query.ask()]
    for each, buffer in zip(query.answers, buffers, strict=True):
        each.pData = buffer
    pairs = zip(query.ask(), buffers, strict=True)
    return {text_in(each.name): text_in(buffer) for each, buffer in pairs if each.isText}


class _Query:
    def __init__(self, device: LogicalDevice, about: Any, subject: str, structure_type: int) -> None:
        self._function = device.function(f"vkGetPipelineExecutable{subject.removesuffix('s')}sKHR")
        self._about, count = about, vk.ffi.new("uint32_t *")
        self._arguments = (device.handle, vk.ffi.addressof(about), count)
        self._function(*self._arguments, vk.ffi.NULL)
        self.answers = vk.ffi.new(
            f"VkPipelineExecutable{subject}KHR[]", [{"sType": structure_type}] * count[0]
        )

    def ask(self) -> Any:
        self._function(*self._arguments, self.answers)
        return self.answers
