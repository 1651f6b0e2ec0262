"""Creates a pipeline and saves the driver's code and statistics for it."""

from typing import Any

import vulkan as vk

from isatool.apis.binary import Binary, save, wanted_form
from isatool.apis.vulkan.device import LogicalDevice
from isatool.apis.vulkan.instance import text_in


def create_and_dump(device: LogicalDevice, description: Any) -> Any:
    """`description` is a VkComputePipelineCreateInfo. Returns the pipeline."""
    described = "pipelineExecutableInfo" in device.features
    as_text = described and wanted_form() == "text"
    if described:
        description.flags |= vk.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR
    if as_text:
        description.flags |= vk.VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR
    cache = vk.vkCreatePipelineCache(device.handle, vk.VkPipelineCacheCreateInfo(), None)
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
