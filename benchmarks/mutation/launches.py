"""The reference's launches: small, with ragged sizes where a kernel allows them, and plausible values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Data:
    """A buffer of random values, of the type that the kernel declares. An output starts so too."""

    count: int
    low: float = -3
    high: float = 3
    ascending: bool = False


def _words(count: int) -> Data:
    return Data(count, 0, 2**32)


def _several(times: int, count: int) -> list[Data]:
    return [Data(count)] * times


# Each has the work-items, before they are rounded up to whole workgroups, then the arguments in order.
LAUNCHES = {
    "attention": ([64], Data(64 * 8), Data(5 * 8), Data(5 * 8), Data(64 * 8), 5, 0.35),
    "binary_search": ([256], Data(45, -60, 60, ascending=True), Data(256, -70, 70), Data(256, -99, -9), 45),
    "convolution": ([48, 32], Data(50 * 34), Data(9), Data(48 * 32), 48),
    "downsample": ([16, 16], Data(64 * 64 * 4), None, Data(16 * 16 * 4), 1 / 64),
    "embedding_bag": ([96], Data(11 * 128), Data(3 * 5, 0, 11), Data(3 * 128), 5),
    "gelu_fp16": ([128, 3], Data(3 * 512), Data(512), Data(3 * 512), 128),
    "histogram": ([512], _words(2 * 300), Data(256, 0, 9), 300),
    "layer_norm": ([384], Data(3 * 300, -2, 5), Data(300), Data(300), Data(3 * 300), 300, 1e-5),
    "mad_chain": ([128], Data(512), Data(512), 3, 0.97, 0.1),
    "matmul": ([32, 4], *_several(3, 128 * 128), 32),
    "matmul_rows": ([32, 4], *_several(3, 128 * 128), 32),
    "matvec_int8": ([192], Data(3 * 152, -(2**31), 2**31), Data(3 * 19, 0.01, 0.1), Data(608), Data(3), 152),
    "nbody": ([128], Data(512), Data(7 * 4, 0.1, 3), Data(512), 7, 0.05),
    "reduction": ([768], Data(3 * 600), Data(3), 600),
    "scan": ([512], Data(2048, -50, 50), Data(2048)),
    "softmax": ([384], Data(3 * 300), Data(3 * 300), 300),
    "transpose": ([96, 16], Data(96 * 64), Data(96 * 64), 96, 64),
    "axpby": ([150], *_several(2, 150), 2.5, -0.75, 150),
    "heat_1d": ([300], *_several(2, 300), 0.8, 0.25, 300),
    "jacobi_2d": ([37, 21], *_several(3, 37 * 21), 37, 21, 0.8, 0.1),
    "row_mean": ([70], Data(70 * 19), Data(70), 70, 19),
    "rgba_to_grey": ([192], _words(192), _words(192)),
    "pack_rgb565": ([150], Data(600, -0.2, 1.2), _words(150), 1.1, 0.05, 150),
    "hash_keys": ([512], _words(512), _words(512), 0x9747B28C, 12345),
    "gather": ([150], Data(40), Data(150, 0, 40), Data(150), 1.75, 0.4, 150),
    "bin_samples": ([700], Data(700), Data(64, 0, 1), -2.0, 2.5, 700),
    "soft_threshold": ([192], *_several(2, 192), 0.5, 2.0),
    "masked_scores": ([150], Data(150), Data(150, 0, 2), *_several(2, 150), 0.125, 0.5, 150),
    "gelu_tanh": ([300], *_several(2, 300), 300),
    "swiglu": ([192], *_several(3, 192), 1.702),
    "haversine": ([150], Data(300, -1.5, 1.5), Data(150), 0.9, -0.2, 6.371e6, 150),
    "tone_map": ([192], Data(192, -0.5, 8), Data(192), 0.7, 2.4),
    "integrate": ([150], *_several(3, 150), 0.05, 0.3, 150),
    "sgd_momentum": ([300], *_several(3, 300), 0.1, 0.9, 0.01, 300),
    "sobel": ([21, 13], Data(24 * 13, 0, 1), Data(21 * 13), 21, 13, 24),
    "flip_blend": ([27, 13], *_several(3, 32 * 13), 27, 13, 32, 0.3),
    "partial_dot": ([150], *_several(2, 150), Data(3), 150),
    "block_range": ([512], Data(512, -30000, 30000), Data(4)),
    "fir": ([150], Data(150), Data(9), Data(150), 150, 9),
    "sgemm": ([13, 10], Data(10 * 7), Data(7 * 13), Data(10 * 13), 10, 13, 7, 1.25, 0.5),
    "dequantise_q4": ([128], _words(128), Data(32, 0.01, 0.1), Data(1024)),
    "rms_norm": ([96], Data(3 * 80), Data(80), Data(3 * 80), 80, 1e-6),
    "requantise": ([300], Data(300, -50000, 50000), Data(300), 5, -128, 127, 300),
    "rotate_pairs": ([150], Data(300), Data(150), 0.6, 0.25, 150),
}

DEFINES = {
    "attention": ["-DHEAD=8"],
    "convolution": ["-DTAPS=3"],
    "matmul": ["-DROWS=2"],
    "matmul_rows": ["-DROWS=2"],
}
