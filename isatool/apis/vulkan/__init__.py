"""Vulkan through python-vulkan. `shader`, `capabilities` and `compile_job` load no driver at import."""
