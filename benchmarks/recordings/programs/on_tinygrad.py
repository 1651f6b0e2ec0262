"""Attention and a convolution, in the kernels that tinygrad generates."""

import os

import numpy as np

os.environ["DEV"] = "CL"
from tinygrad import Tensor

generator = np.random.default_rng(0)
query, key, value = (Tensor(generator.normal(size=(4, 256, 64)).astype(np.float32)) for _ in range(3))
image, weights = (
    Tensor(generator.normal(size=size).astype(np.float32)) for size in ((1, 16, 64, 64), (32, 16, 3, 3))
)
assert np.isfinite(query.scaled_dot_product_attention(key, value).layernorm().numpy()).all()
assert np.isfinite(image.conv2d(weights, padding=1).relu().max_pool2d().numpy()).all()
