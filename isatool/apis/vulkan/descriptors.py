"""Descriptor sets that hold a dispatch's buffers, images and samplers."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import vulkan as vk
from msgspec.structs import replace

from isatool.apis.protocol import require_aligned
from isatool.apis.vulkan.commands import Recorder
from isatool.apis.vulkan.device import LogicalDevice
from isatool.apis.vulkan.images import Image
from isatool.apis.vulkan.memory import Buffer
from isatool.apis.vulkan.names import descriptor_type
from isatool.apis.vulkan.needs import bindings_of
from isatool.apis.vulkan.pipeline import Pipeline
from isatool.base.errors import InputError
from isatool.case.interface import Parameter
from isatool.case.steps import Memory


class Descriptor(NamedTuple):
    parameter: Parameter
    memory: Buffer | Image | None
    sampler: Any = None
    element: int = 0
    """The index in an array of descriptors."""
    value: Memory | None = None
    """Its window, if it has one, is the part of the buffer that is bound."""

    @property
    def type(self) -> int:
        return int(getattr(vk, descriptor_type(self.parameter.kind)))


def binder(
    device: LogicalDevice, pipeline: Pipeline, descriptors: Sequence[Descriptor], pushed: bytes
) -> Recorder:
    """Returns what records the binding of a pipeline, its descriptors and its push constants."""
    sets = _create_sets(device, pipeline, descriptors) if descriptors else None
    return partial(pipeline.record_binding, sets=sets, pushed=pushed)


def _create_sets(device: LogicalDevice, pipeline: Pipeline, descriptors: Sequence[Descriptor]) -> Any:
    """Creates one descriptor set for each of the pipeline's set layouts."""
    descriptors = _one_per_binding(descriptors)
    # A binding that the shader does not use may stay unwritten, but takes room in the pool.
    counts = Counter[int]()
    for kind, count in bindings_of(pipeline.interface).values():
        counts[getattr(vk, descriptor_type(kind))] += count
    sizes = [vk.VkDescriptorPoolSize(type=kind, descriptorCount=count) for kind, count in counts.items()]
    layouts = pipeline.set_layouts
    pool_info = vk.VkDescriptorPoolCreateInfo(
        maxSets=len(layouts), poolSizeCount=len(sizes), pPoolSizes=sizes
    )
    pool = vk.vkCreateDescriptorPool(device.handle, pool_info, None)
    info = vk.VkDescriptorSetAllocateInfo(
        descriptorPool=pool, descriptorSetCount=len(layouts), pSetLayouts=layouts
    )
    sets = vk.vkAllocateDescriptorSets(device.handle, info)
    for descriptor in descriptors:
        write = vk.VkWriteDescriptorSet(
            dstSet=sets[descriptor.parameter.set],
            dstBinding=descriptor.parameter.binding,
            dstArrayElement=descriptor.element,
            descriptorCount=1,
            descriptorType=descriptor.type,
            **_contents(device, descriptor),
        )
        vk.vkUpdateDescriptorSets(device.handle, 1, write, 0, None)
    return sets


def _one_per_binding(descriptors: Sequence[Descriptor]) -> list[Descriptor]:
    """HLSL declares a combined image as a texture and a sampler at one binding."""
    merged: dict[tuple[int | None, int | None, int], Descriptor] = {}
    for parameter, memory, sampler, element, value in descriptors:
        place = (parameter.set, parameter.binding, element)
        other = merged.get(place)
        if other is not None and other.parameter.kind != parameter.kind:
            parameter = replace(parameter, kind="combined_image")
            memory, sampler = memory or other.memory, sampler or other.sampler
        merged[place] = Descriptor(parameter, memory, sampler, element, value)
    return list(merged.values())


def _contents(device: LogicalDevice, descriptor: Descriptor) -> dict[str, Any]:
    parameter, memory, sampler, _, value = descriptor
    if not isinstance(memory, Buffer):
        view, layout = (memory.view, memory.layout) if memory else (None, None)
        return {"pImageInfo": [vk.VkDescriptorImageInfo(sampler=sampler, imageView=view, imageLayout=layout)]}
    limits = device.physical.limits
    use = "Uniform" if parameter.kind == "uniform_buffer" else "Storage"
    most, offset, nbytes = getattr(limits, f"max{use}BufferRange"), 0, memory.nbytes
    if value and value.window:
        require_aligned(value, getattr(limits, f"min{use}BufferOffsetAlignment"), device.physical.name)
        offset, nbytes = value.window.offset, value.window.nbytes
    if nbytes > most:
        raise InputError(
            f"{parameter.name} takes {nbytes:,} bytes, but {device.physical.name} binds at most "
            f"{most:,} to such a block. Lower a size with -D."
        )
    return {"pBufferInfo": [vk.VkDescriptorBufferInfo(buffer=memory.handle, offset=offset, range=nbytes)]}
