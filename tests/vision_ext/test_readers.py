import bz2
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision import datasets

from speechada.errors import InputError
from tests.vision_ext import image_sets
from vision_ext.data.digits import read_usps
from vision_ext.data.domains import canonical, read_domain
from vision_ext.data.folders import read_classes
from vision_ext.data.images import read_image


@pytest.mark.parametrize("name", ["mnist", "usps", "svhn", "synth", "mnist_m"])
def test_every_digit_set_has_one_scale_one_orientation_and_the_right_labels(images, name):
    domain = read_domain(name, images["data_folder"])
    for part, count in ((domain.train, 80), (domain.test, 20)):
        assert list(part.labels) == [str(number % 10) for number in range(count)]
        pixels = part.pixels(16, 3).float()
        assert pixels[..., :6].mean((1, 3)).argmax(1).tolist() == [2 + number % 10 for number in range(count)]
        assert 12 < pixels[..., 10:].mean() < 28 and 180 < pixels.max() <= 255


def test_mnist_is_found_unpacked_where_torchvision_leaves_it(images, tmp_path):
    image_sets.write_mnist(tmp_path / "MNIST/raw", packed=False)
    found, packed = (read_domain("mnist", root).train for root in (tmp_path, images["data_folder"]))
    assert found.digest() == packed.digest()


def test_a_missing_set_is_downloaded_or_the_message_says_where_to_put_it(tmp_path, monkeypatch):
    for name in ("mnist", "usps", "svhn"):
        with pytest.raises(InputError, match=f"could not be downloaded.*{tmp_path / name}"):
            read_domain(name, tmp_path)
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(datasets, "MNIST", lambda root, download: image_sets.write_mnist(root / "MNIST/raw"))
    assert len(read_domain("mnist", tmp_path).train) == 80


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("mnist", "mnist/train-images-idx3-ubyte.gz"),
        ("usps", "usps/usps.bz2"),
        ("svhn", "svhn/test_32x32.mat"),
        ("synth", "SynthDigits/synth_train_32x32.mat"),
        ("mnist_m", "mnist_m/mnist_m_train/00000003.png"),
    ],
)
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_file_that_is_cut_short_is_named(images, tmp_path, name, file, share):
    folder = file.split("/")[0]
    shutil.copytree(images["data_folder"] / folder, tmp_path / folder)
    content = (tmp_path / file).read_bytes()
    (tmp_path / file).write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=file):
        read_domain(name, tmp_path).train.pixels(28, 1)


def test_mnist_m_labels_as_a_spreadsheet_saves_them(tmp_path):
    image_sets.write_mnist_m(tmp_path)
    path = tmp_path / "mnist_m_test_labels.txt"
    clean = read_domain("mnist_m", tmp_path).test
    path.write_text("\ufeff" + path.read_text().upper().replace(" ", ";").replace("\n", "\r\n\r\n"))
    assert read_domain("mnist_m", tmp_path).test == clean
    path.write_text("00000001.png 1\n00000002.png two\n")
    with pytest.raises(InputError, match="line 2"):
        read_domain("mnist_m", tmp_path)


def test_blending_is_the_distance_of_digit_and_photograph(tmp_path):
    image_sets.write_mnist(tmp_path / "mnist")
    (tmp_path / "photographs").mkdir()
    Image.new("RGB", (40, 30), (200, 100, 0)).save(tmp_path / "photographs/a.png")
    blended, plain = (read_domain(name, tmp_path) for name in ("mnist_m", "mnist"))
    expected = (plain.test.content.int() - torch.tensor([200, 100, 0])[:, None, None]).abs()
    assert torch.equal(blended.test.content.int(), expected)
    assert "not the published set" in blended.note


def test_own_folders_ignore_letter_case_and_litter_and_report_other_files(tmp_path, caplog):
    image_sets.write_classes(tmp_path / "Train", ("Bike", "MUG"), suffix=".PNG")
    image_sets.write_classes(tmp_path / "test", ("bike", "mug"), each=2)
    for name in (".DS_Store", "Thumbs.db", "._frame_0.PNG", "scan.heic"):
        (tmp_path / "Train/MUG" / name).write_text("")
    domain = read_domain(canonical(str(tmp_path)), tmp_path)
    assert list(domain.train.labels) == ["bike"] * 10 + ["mug"] * 10
    assert list(domain.test.labels) == ["bike", "bike", "mug", "mug"]
    assert "1 file of another type: scan.heic" in caplog.text


def test_sixteen_bits_transparency_and_a_turned_camera_are_read_as_they_look(tmp_path):
    for name in ("deep.png", "deep.pgm", "deep.tif"):
        Image.fromarray(np.full((4, 4), 100 * 257, np.uint16)).save(tmp_path / name)
        assert read_image(tmp_path / name).unique().tolist() == [100]
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (8, 4)).save(tmp_path / "turned.jpg", exif=exif)
    assert read_image(tmp_path / "clear.png").unique().tolist() == [255]
    assert read_image(tmp_path / "turned.jpg").shape == (3, 8, 4)


def test_a_misspelt_domain_gets_a_suggestion():
    assert canonical("MNIST-M") == "mnist_m"
    with pytest.raises(InputError, match="Did you mean usps"):
        canonical("ups")


@pytest.mark.parametrize(
    ("name", "sizes", "first"), [("mnist", (60000, 10000), "7"), ("usps", (7291, 2007), "9")]
)
def test_the_real_sets(real_corpus, name, sizes, first):
    domain = read_domain(name, real_corpus(name))
    assert (len(domain.train), len(domain.test)) == sizes and domain.test.labels[0] == first


def test_every_file_that_cannot_be_read_or_has_no_clear_white_is_named_at_once(tmp_path):
    image_sets.write_classes(tmp_path, ("mug",))
    Image.fromarray(np.full((4, 4), 3200, np.uint16)).save(tmp_path / "mug/twelve_bits.tif")
    Image.fromarray(np.full((4, 4), 0.5, np.float32)).save(tmp_path / "mug/floats.tif")
    (tmp_path / "mug/empty.png").touch()
    with pytest.raises(InputError, match=r"empty.png.*\n.*floats.tif.*\n.*twelve_bits.tif.* 3200"):
        read_classes(tmp_path, "").pixels(8, 1)


@pytest.mark.parametrize(("black", "white"), [(-1, 1), (0, 1), (0, 255), (0, 4095)])
def test_usps_is_read_at_any_usual_scale_or_named(black, white, tmp_path):
    ramp = torch.arange(256)
    line = " ".join(f"{n + 1}:{black + (white - black) * n / 255:.6f}" for n in ramp.tolist())
    for name in ("usps.bz2", "usps.t.bz2"):
        (tmp_path / name).write_bytes(bz2.compress(f"4 {line}".encode()))
    if white == 4095:
        with pytest.raises(InputError, match="pixel values from 0 to 4095"):
            read_usps(tmp_path)
    else:
        assert (read_usps(tmp_path).train.content.flatten() - ramp).abs().max() <= 1


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_bytes_of_0_and_1_are_black_and_white(tmp_path, mode):
    ink = np.eye(8, dtype=np.uint8)
    Image.fromarray(ink).convert(mode).save(tmp_path / "a.png")
    images = read_classes(tmp_path, "")
    images.check_scale(8)
    assert images.pixels(8, 3).tolist() == [[(255 * ink).tolist()] * 3]


def test_a_set_whose_white_is_unknown_is_refused_and_one_dark_image_is_not(tmp_path):
    Image.fromarray(16 * np.eye(8, dtype=np.uint8)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match=r"a\.png .* values from 0 to 16"):
        read_classes(tmp_path, "").check_scale(8)
    Image.fromarray(200 * np.eye(8, dtype=np.uint8)).save(tmp_path / "b.png")
    read_classes(tmp_path, "").check_scale(8)
