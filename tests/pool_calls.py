"""Random pooling calls, for the tests of the maths, the tiler and the kernel."""


def random_call(rng):
    data_format = str(rng.choice(["NHWC", "NCHW"]))
    height, width = int(rng.integers(1, 12)), int(rng.choice([1, 3, 8, 13, 70, 150]))
    channels = int(rng.choice([1, 3, 40, 150] if width < 9 else [1, 2]))
    plane = [height, width, channels] if data_format == "NHWC" else [channels, height, width]
    padding = str(rng.choice(["SAME", "VALID"]))
    largest = (height, width) if padding == "VALID" else (height + 3, width + 3)
    ksize = [int(rng.integers(1, min(side, 5) + 1)) for side in largest]
    return {
        "orig_input_shape": [int(rng.integers(1, 6))][: rng.integers(4)] + plane,
        "ksize": ksize,
        "strides": ksize if rng.random() < 0.4 else rng.integers(1, 5, 2).tolist(),
        "padding": padding,
        "data_format": data_format,
    }
