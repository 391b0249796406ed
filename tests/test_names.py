"""Chips and dtypes, by the names that tools print."""

from dataclasses import replace

import numpy as np
import pytest

from opsviz import CHIPS, Chip, arguments
from opsviz.chip import chips_of, family_of, read_chip

# From CANN's platform files: name -> family, vector cores, cube cores.
SOCS = {
    "Ascend910B1 910B2 Ascend910B2C Ascend910_9381 Ascend910_9391 910_9392": ("910B", 48, 24),
    "910B3 Ascend910B4 Ascend910B4-1 Ascend910_9362 Ascend910_9372 ９１０Ｂ４": ("910B", 40, 20),
    "Ascend950PR_9579 Ascend950PR_957bx Ascend950DT_9571": ("950", 56, 28),
    "Ascend950PR_9589 Ascend950DT_9582x Ascend910_9589": ("950", 64, 32),
    "Ascend950PR_9599 Ascend950DT_95A2": ("950", 72, 36),
    "Ascend950DT_950x Ascend950DT_950y": ("950", 16, 8),
    "Ascend950PR_950z": ("950", 8, 4),
    "Ascend310P1": ("310P", 10, 10),
    "Ascend310P3": ("310P", 8, 8),
}


@pytest.mark.parametrize(("names", "facts"), SOCS.items())
def test_each_soc_has_its_own_cores(names, facts):
    for chip in map(read_chip, names.split()):
        assert (family_of(chip), chip.vector_cores, chip.cube_cores, chip.note) == (*facts, "")


@pytest.mark.parametrize(
    ("name", "taken", "same"),
    [
        ("Atlas A2", "Ascend910B1", "ascend910b"),
        ("Atlas 800T A2", "Ascend910B1", "ascend910b"),
        (" Ascend910B", "Ascend910B1", "ascend910b"),
        ("atlas a3 training series", "Ascend910_9391", "ascend910_93"),
        ("Ascend950PR", "Ascend950PR_9589", "ascend950"),
        ("Ascend 950DT", "Ascend950DT_9581", "ascend950"),
    ],
)
def test_a_name_for_several_chips_says_which_was_taken(name, taken, same):
    chip = read_chip(name)
    assert chip == read_chip(taken) == CHIPS[same]
    assert f"{name.strip()} covers several chips; {taken}," in str(chip)


@pytest.mark.parametrize("name", ["Atlas 200I A2", "910", "Ascend910A", "910B5", "310B1", "", 950])
def test_other_chips_are_not_taken_for_ours(name):
    with pytest.raises(ValueError, match="chip must be a Chip or one of"):
        read_chip(name)


@pytest.mark.parametrize("chip", ["ascend910b", CHIPS["ascend310p"], "910B3", read_chip("A3")])
def test_a_real_chip_of_another_family_is_refused(chip):
    with pytest.raises(ValueError, match="on the 950 family"):
        read_chip(chip, family="950")


def test_a_made_up_chip_is_of_no_family():
    for chip in (Chip(48, 24, 196352), replace(CHIPS["ascend910b"], vector_cores=3)):
        assert read_chip(chip, family="950") is chip
    assert chips_of("910B") == ["ascend910b", "ascend910b4", "ascend910_93"]
    assert chips_of(("950", "310P")) == ["ascend950", "ascend310p"]


@pytest.mark.parametrize(
    ("dtype", "names"),
    [
        ("float32", "FLOAT DT_FLOAT ge::DT_FLOAT ACL_FLOAT fp32 F32 torch.float np.float32"),
        ("float16", "FLOAT16 DT_FLOAT16 fp16 half torch.float16 torch.half 'float16'"),
        ("bfloat16", "DT_BF16 BF16 BFLOAT16 bfloat16_t torch.bfloat16 ge::DataType::DT_BF16"),
    ],
)
def test_dtypes(dtype, names):
    assert {arguments.dtype_name("dtype", name) for name in names.split()} == {dtype}


@pytest.mark.parametrize("name", ["DT_DOUBLE", "INT32", "float8", "hfloat16", float, np.int8])
def test_other_dtypes_are_refused(name):
    with pytest.raises(ValueError, match="dtype must be 'float32', 'float16' or 'bfloat16'"):
        arguments.dtype_name("dtype", name)
