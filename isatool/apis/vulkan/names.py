"""Vulkan's names for what a case asks for. The runtime looks them up, and a reproducer writes them as C."""

from isatool.case.interface import ParameterKind
from isatool.case.model import ImageFormat, Sampler
from isatool.case.value_types import bits_of

USAGES: dict[ParameterKind, str] = {
    "buffer": "VK_BUFFER_USAGE_STORAGE_BUFFER_BIT",
    "uniform_buffer": "VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT",
    "pointer": "VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT",
    "storage_image": "VK_IMAGE_USAGE_STORAGE_BIT",
    "sampled_image": "VK_IMAGE_USAGE_SAMPLED_BIT",
    "combined_image": "VK_IMAGE_USAGE_SAMPLED_BIT",
}
_IRREGULAR_DESCRIPTOR_TYPES = {
    "buffer": "STORAGE_BUFFER",
    "combined_image": "COMBINED_IMAGE_SAMPLER",
    "acceleration_structure": "ACCELERATION_STRUCTURE_KHR",
}
_ADDRESSING = {
    "edge": "CLAMP_TO_EDGE",
    "border": "CLAMP_TO_BORDER",
    "repeat": "REPEAT",
    "mirror": "MIRRORED_REPEAT",
}


def descriptor_type(kind: ParameterKind) -> str:
    return f"VK_DESCRIPTOR_TYPE_{_IRREGULAR_DESCRIPTOR_TYPES.get(kind, kind.upper())}"


def image_format(image: ImageFormat) -> str:
    channels = "".join(f"{channel}{bits_of(image.type)}" for channel in "RGBA"[: image.channels])
    numbers = "UNORM" if image.normalized else {"f": "SFLOAT", "i": "SINT", "u": "UINT"}[image.type[0]]
    return f"VK_FORMAT_{channels}_{numbers}"


def sampler_modes(sampler: Sampler) -> tuple[str, str]:
    """Returns the names of the filter and of the address mode."""
    return f"VK_FILTER_{sampler.filter.upper()}", f"VK_SAMPLER_ADDRESS_MODE_{_ADDRESSING[sampler.address]}"
