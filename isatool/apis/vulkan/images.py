"""Vulkan's 2D images and samplers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import vulkan as vk

from isatool.apis.vulkan.device import LogicalDevice
from isatool.apis.vulkan.memory import ON_DEVICE, Buffer, allocate
from isatool.apis.vulkan.names import image_format, sampler_modes
from isatool.base.errors import InputError
from isatool.case.model import ImageFormat, Sampler

_GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
_COLOR = vk.VK_IMAGE_ASPECT_COLOR_BIT
_LAYERS = vk.VkImageSubresourceLayers(aspectMask=_COLOR, layerCount=1)
_RANGE = vk.VkImageSubresourceRange(aspectMask=_COLOR, levelCount=1, layerCount=1)


class Image:
    def __init__(
        self, device: LogicalDevice, name: str, image: ImageFormat, height: int, width: int, usage: int
    ) -> None:
        self._device = device
        self._extent = vk.VkExtent3D(width=width, height=height, depth=1)
        self.layout = (
            _GENERAL if usage & vk.VK_IMAGE_USAGE_STORAGE_BIT else vk.VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL
        )
        """The image's layout between copies, which is the best one that its shaders can use."""
        # A view needs a use in a shader, even for an image that is only copied.
        usage = usage or vk.VK_IMAGE_USAGE_SAMPLED_BIT
        usage |= vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT
        vk_format, physical = getattr(vk, image_format(image)), device.physical
        try:
            most = vk.vkGetPhysicalDeviceImageFormatProperties(
                physical.handle, vk_format, vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_TILING_OPTIMAL, usage, 0
            )
        except vk.VkErrorFormatNotSupported:
            raise InputError(f"{name}: {physical.name} cannot use this image format in this way.") from None
        if width > most.maxExtent.width or height > most.maxExtent.height:
            raise InputError(
                f"{name}: {physical.name} takes images of at most "
                f"[{most.maxExtent.height}, {most.maxExtent.width}]."
            )
        info = vk.VkImageCreateInfo(
            imageType=vk.VK_IMAGE_TYPE_2D,
            format=vk_format,
            extent=self._extent,
            mipLevels=1,
            arrayLayers=1,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            tiling=vk.VK_IMAGE_TILING_OPTIMAL,
            usage=usage,
        )
        self.handle = vk.vkCreateImage(device.handle, info, None)
        requirements = vk.vkGetImageMemoryRequirements(device.handle, self.handle)
        self._memory, self.device_local = allocate(device, requirements, ON_DEVICE)
        vk.vkBindImageMemory(device.handle, self.handle, self._memory, 0)
        view = vk.VkImageViewCreateInfo(
            image=self.handle, viewType=vk.VK_IMAGE_VIEW_TYPE_2D, format=vk_format, subresourceRange=_RANGE
        )
        self.view = vk.vkCreateImageView(device.handle, view, None)

    def record_first_layout(self, commands: Any) -> None:
        self._change_layout(commands, vk.VK_IMAGE_LAYOUT_UNDEFINED, self.layout)

    def record_copy_from(self, commands: Any, source: "Image") -> None:
        region = vk.VkImageCopy(srcSubresource=_LAYERS, dstSubresource=_LAYERS, extent=self._extent)
        with self._copyable(commands), source._copyable(commands):
            vk.vkCmdCopyImage(commands, source.handle, _GENERAL, self.handle, _GENERAL, 1, [region])

    def record_upload(self, commands: Any, staging: Buffer) -> None:
        with self._copyable(commands):
            vk.vkCmdCopyBufferToImage(commands, staging.handle, self.handle, _GENERAL, 1, [self._whole()])

    def record_download(self, commands: Any, staging: Buffer) -> None:
        with self._copyable(commands):
            vk.vkCmdCopyImageToBuffer(commands, self.handle, _GENERAL, staging.handle, 1, [self._whole()])

    def destroy(self) -> None:
        vk.vkDestroyImageView(self._device.handle, self.view, None)
        vk.vkDestroyImage(self._device.handle, self.handle, None)
        vk.vkFreeMemory(self._device.handle, self._memory, None)

    @contextmanager
    def _copyable(self, commands: Any) -> Iterator[None]:
        self._change_layout(commands, self.layout, _GENERAL)
        yield
        self._change_layout(commands, _GENERAL, self.layout)

    def _change_layout(self, commands: Any, old: int, new: int) -> None:
        barrier = vk.VkImageMemoryBarrier(
            srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT,
            dstAccessMask=vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT,
            oldLayout=old,
            newLayout=new,
            srcQueueFamilyIndex=vk.VK_QUEUE_FAMILY_IGNORED,
            dstQueueFamilyIndex=vk.VK_QUEUE_FAMILY_IGNORED,
            image=self.handle,
            subresourceRange=_RANGE,
        )
        stages = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
        vk.vkCmdPipelineBarrier(commands, stages, stages, 0, 0, None, 0, None, 1, [barrier])

    def _whole(self) -> Any:
        return vk.VkBufferImageCopy(imageSubresource=_LAYERS, imageExtent=self._extent)


def create_sampler(device: LogicalDevice, sampler: Sampler) -> Any:
    """The border is transparent black, as OpenCL's is."""
    filtering, mode = (getattr(vk, name) for name in sampler_modes(sampler))
    info = vk.VkSamplerCreateInfo(
        magFilter=filtering,
        minFilter=filtering,
        addressModeU=mode,
        addressModeV=mode,
        addressModeW=mode,
        borderColor=vk.VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
        unnormalizedCoordinates=not sampler.normalized,
    )
    return vk.vkCreateSampler(device.handle, info, None)
