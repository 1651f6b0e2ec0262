"""A few layers of a convolutional network, with random weights."""

import tempfile

import ncnn
import numpy as np

NETWORK = """7767517
6 6
Input in 0 1 in 0=56 1=56 2=32
Convolution wide 1 1 in a 0=32 1=3 4=1 6=9216 9=1
ConvolutionDepthWise depth 1 1 a b 0=32 1=3 4=1 6=288 7=32
Convolution point 1 1 b c 0=64 1=1 6=2048
Pooling pool 1 1 c d 1=2 2=2
Softmax soft 1 1 d out 0=0 1=1
"""

generator, net = np.random.default_rng(0), ncnn.Net()
net.opt.use_vulkan_compute = True
net.load_param_mem(NETWORK)
with tempfile.NamedTemporaryFile() as weights:
    for count in (9216, 288, 2048):
        # A tag of zeros says that float32 values follow.
        weights.write(bytes(4) + generator.normal(0, 0.1, count).astype(np.float32).tobytes())
    weights.flush()
    net.load_model(weights.name)
image = generator.random((32, 56, 56), np.float32)
with net.create_extractor() as extractor:
    extractor.input("in", ncnn.Mat(image).clone())
    assert np.allclose(np.array(extractor.extract("out")[1]).sum(axis=0), 1, atol=0.02)
