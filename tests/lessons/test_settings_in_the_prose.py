"""What a lesson asks the learner to set in an explorer can be set, and is not clipped."""

import pytest

from opsviz.widgets import explore

ASKED = [
    ("journey", {"cores": 3}),
    ("windows_1d", {"padding": "SAME", "length": 7}),
    ("windows_1d", {"padding": "SAME", "length": 8, "size": 1, "stride": 3}),
    ("windows_by_framework", {"length": 8, "padding": 0, "ceil_mode": True}),
    ("windows_by_framework", {"length": 7, "padding": 1, "count_include_pad": False}),
    ("windows_2d", {"height": 4, "width": 6, "size": 2, "stride": 2}),
    ("matrix_both_ways", {"length": 8, "size": 2, "stride": 2}),
    ("operator_journey", {"call": "a window of 0"}),
    ("pool_grad_terms", {"padding": "VALID", "size": 2, "stride": 2}),
    ("pool_weight_map", {"height": 9, "width": 12, "size": 4, "stride": 2}),
    ("nearest_rulers", {"inputs": 3, "outputs": 12}),
    ("nearest_rulers", {"inputs": 9, "outputs": 3}),
    ("nearest_rounding_map", {"inputs": 26, "outputs": 22}),
    ("nearest_image", {"inputs": 16, "outputs": 21, "direction": "backward"}),
    ("bilinear_weights", {"inputs": 8, "outputs": 2}),
    ("bilinear_passes", {"height": 2, "dy_height": 2}),
    ("bilinear_image", {"inputs": 24, "outputs": 9, "direction": "backward"}),
    ("batch_norm_view", {"h": 1, "w": 1}),
    ("points_in_voxels", {"size": 1}),
    ("points_in_voxels", {"size": 6}),
    ("head_body_tail", {"rank": 4}),
    ("struct_bytes", {"height": 33, "width": 33}),
    ("defect_sweep", {"tests": 16}),
    ("pool_tile_by_hand", {"height": 8, "width": 8, "channels": 64}),
]


@pytest.mark.parametrize(("name", "values"), ASKED)
def test_it_can_be_set(name, values):
    controls = explore(name, **values).controls
    assert {key: controls[key].value for key in values} == values
