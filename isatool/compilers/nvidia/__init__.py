"""SASS from NVIDIA's drivers. They compile only for a present GPU, and keep the code only in caches."""
