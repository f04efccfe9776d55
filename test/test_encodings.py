"""Images in every encoding, against cv_bridge and against the picture that they were made from."""

import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from cameras import NAMES, encoded, raw
from hypothesis import given
from hypothesis import strategies as st

from siam_tracker_ros.errors import InputError
from siam_tracker_ros.sources.encodings import ENCODINGS, decode, decode_depth

# Pixels [20:22, 30:32] of `noise(encoding)` as bgr8, by cv_bridge 1.16.2.
CV_BRIDGE = {
    "bgr8": "9c97a7503a42e5b5c29e92e4",
    "bgr16": "04b6038f7097f0408c110313",
    "rgb8": "a7979c423a50c2b5e5e4929e",
    "rgb16": "03b60497708f8c40f0130311",
    "bgra8": "0925fcf7af674e5b81a32596",
    "bgra16": "24b6cf7b0eac0326490ac1f8",
    "rgba8": "fc250967aff7815b4e9625a3",
    "rgba16": "cfb624ac0e7b492603f8c10a",
    "mono8": "9191915d5d5dc7c7c7565656",
    "mono16": "484848d9d9d9f3f3f3b6b6b6",
    "bayer_rggb8": "8c6e919a5d5888c79756b56f",
    "bayer_rggb16": "72a748ccd97c61f343b69881",
    "bayer_bggr8": "916e8c585d9a97c7886fb556",
    "bayer_bggr16": "48a7727cd9cc43f3618198b6",
    "bayer_gbrg8": "42919a5d79ac8d8fc79356d8",
    "bayer_gbrg16": "c54888d9a483aa52f381b6b0",
    "bayer_grbg8": "9a9142ac795dc78f8dd85693",
    "bayer_grbg16": "8848c583a4d9f352aab0b681",
    "yuv422": "0086007aff8fbbff5f74ff18",
}
PICTURE = cv2.resize(np.random.RandomState(1).randint(0, 256, (3, 4, 3), np.uint8), (128, 96))


def noise(name):
    encoding = ENCODINGS[name]
    rows = 72 if encoding.layout == "420" else 48
    step = 64 * encoding.channels * np.dtype(encoding.sample).itemsize
    data = np.random.RandomState(0).bytes(step * rows)
    return SimpleNamespace(height=48, width=64, encoding=name, step=step, is_bigendian=0, data=data)


def compressed(pixels, suffix=".png", form="png"):
    return SimpleNamespace(format=form, data=cv2.imencode(suffix, pixels)[1].tobytes())


def likeness(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.parametrize("name", CV_BRIDGE)
def test_gives_cv_bridges_pixels(name):
    expected = np.frombuffer(bytes.fromhex(CV_BRIDGE[name]), np.uint8)
    np.testing.assert_allclose(decode(noise(name))[20:22, 30:32].ravel().astype(int), expected, atol=1)


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("name", NAMES)
def test_gives_the_picture_back(name, padding, big_endian):
    frame = decode(encoded(PICTURE, name, padding, big_endian))
    grey = name.startswith("mono") or name.endswith("C1")
    expected = np.dstack([cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)] * 3) if grey else PICTURE
    assert frame.shape == frame[:, :].shape == PICTURE.shape
    assert np.abs(frame[:, :].astype(int) - expected).mean() < 2


@given(st.sampled_from(sorted(ENCODINGS)), st.slices(48), st.slices(64))
def test_a_region_equals_that_region_of_the_whole(name, rows, columns):
    frame = decode(noise(name))
    region = tuple(slice(part.start, part.stop, abs(part.step or 1)) for part in (rows, columns))
    np.testing.assert_array_equal(frame[region], frame[:, :][region])


@pytest.mark.parametrize("name", ["rgb8", "nv12", "yuyv", "bayer_rggb8"])
def test_only_the_region_is_converted(name, monkeypatch):
    frame, convert, sizes = decode(encoded(PICTURE, name)), cv2.cvtColor, []
    monkeypatch.setattr(cv2, "cvtColor", lambda block, code: sizes.append(block.size) or convert(block, code))
    assert frame[41:51, 61:71].shape == (10, 10, 3)
    assert len(sizes) == 1 and sizes[0] <= 16 * 16 * 3
    assert len(frame[::30, :]) * 6 * PICTURE[0].size >= sizes[1]


def test_bgr8_is_not_copied():
    message = encoded(PICTURE, "bgr8", padding=4)
    assert np.shares_memory(decode(message)[:, :], np.frombuffer(message.data, np.uint8))


def test_nv12_whose_step_counts_the_chroma_plane():
    message = encoded(PICTURE, "nv12")
    expected = decode(message)[:, :]
    message.step = message.step * 3 // 2
    np.testing.assert_array_equal(decode(message)[:, :], expected)


@pytest.mark.parametrize("big_endian", [False, True])
def test_a_thermal_band_is_stretched_despite_a_dead_pixel(big_endian):
    grey = PICTURE[..., 0]
    counts = grey.astype(np.uint16) * 2 + 7800
    counts[0, 0] = 65535
    image = decode(raw(counts, "mono16", big_endian=big_endian))[1:, :][..., 0]
    assert np.ptp(image) > 240 and likeness(image, grey[1:]) > 0.999


def test_the_noise_of_a_covered_thermal_camera_is_not_stretched():
    counts = np.random.RandomState(0).randint(8000, 8004, (48, 64)).astype(np.uint16)
    assert np.ptp(decode(raw(counts, "mono16"))[:, :]) < 20


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tiff", ".webp"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_compressed_is_what_opencv_reads(suffix, channels):
    pixels = np.dstack([PICTURE, np.full(PICTURE.shape[:2], 255, np.uint8)])[..., :channels]
    message = compressed(pixels, suffix, "rgb8; jpeg compressed bgr8")
    expected = cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_COLOR)
    assert decode(message).shape == PICTURE.shape
    np.testing.assert_array_equal(decode(message)[:, :], expected)


@pytest.mark.parametrize("name", ["bayer_grbg8", "bayer_bggr16", "mono16"])
def test_compressed_mosaics_and_deep_images_equal_raw_ones(name):
    message = encoded(PICTURE, name)
    samples = np.frombuffer(message.data, ENCODINGS[name].sample).reshape(96, 128)
    frame = decode(compressed(samples, ".png", f"{name}; png compressed "))
    np.testing.assert_array_equal(frame[:, :], decode(message)[:, :])


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("bgr8", {"width": 0}, "empty"),
        ("bgr8", {"height": 0, "data": b""}, "empty"),
        ("bgr8", {"data": bytes(100)}, "too few bytes"),
        ("bgr8", {"step": 64}, "step is 64"),
        ("bgr8", {"encoding": "h264"}, "unknown image encoding 'h264'"),
        ("bgr8", {"width": 2**31, "height": 2**31}, "past the limit"),
        ("nv12", {"data": bytes(64 * 48)}, "too few bytes"),
        ("yuyv", {"width": 63}, "odd size"),
        ("bayer_rggb8", {"height": 1}, "at least 4x4"),
    ],
)
def test_a_malformed_image_is_refused(name, change, reason):
    with pytest.raises(InputError, match=reason):
        decode(SimpleNamespace(**{**vars(noise(name)), **change}))


@pytest.mark.parametrize("side", [9000, 12000, 60000])
def test_a_compressed_image_that_claims_an_enormous_size_is_not_decoded(side, monkeypatch):
    png, jpeg = (bytearray(compressed(PICTURE, suffix).data) for suffix in (".png", ".jpg"))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    monkeypatch.delattr(cv2, "imdecode")
    for data in (png, jpeg):
        with pytest.raises(InputError, match="past the limit"):
            decode(SimpleNamespace(format="", data=data))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_compressed_image_that_is_cut_short_is_refused(suffix, share):
    message = compressed(PICTURE, suffix)
    message.data = message.data[: int(share * len(message.data))]
    with pytest.raises(InputError, match="compressed image"):
        decode(message)[:, :]


@given(
    st.sampled_from([".jpg", ".png", ".bmp", ".tiff", ".webp"]), st.integers(0, 200), st.binary(max_size=4)
)
def test_a_damaged_header_gives_an_image_or_a_refusal(suffix, at, junk):
    message = compressed(PICTURE, suffix)
    message.data = message.data[:at] + junk + message.data[at + len(junk) :]
    try:
        frame = decode(message)
        assert frame[:, :].shape == frame.shape
    except InputError as error:
        assert "image" in str(error)


@pytest.mark.parametrize(("name", "kind"), [("16UC1", np.uint16), ("32FC1", np.float32)])
def test_depth_keeps_its_values(name, kind):
    depth = np.arange(12, dtype=kind).reshape(3, 4)
    np.testing.assert_array_equal(decode_depth(raw(depth, name, padding=3, big_endian=True)), depth)
    with pytest.raises(InputError, match="16UC1 or 32FC1"):
        decode_depth(noise("bgr8"))
