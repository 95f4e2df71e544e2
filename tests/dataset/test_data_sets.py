"""The documented data sets, against what MindSpore reads from the same files."""

import json

import pytest
import tiny_data_sets

RECORDED = json.loads(tiny_data_sets.RECORD.read_text())

# Where MindSpore is at fault, these are the values that the files hold.
CORRECTED = {
    "WIDERFace": {"occlusion": "int32 (2,) [2, 1]", "pose": "int32 (2,) [0, 1]", "invalid": "int32 (2,) [1, 0]"},
    "Tedlium": {"waveform": "float32 (1, 320) [0.016]"},
}


@pytest.mark.parametrize("case", tiny_data_sets.CASES)
def test_rows_are_mindspores(case, tmp_path):
    expected = [dict(cell.split(": ", 1) for cell in row) | CORRECTED.get(case, {}) for row in RECORDED[case]]
    rows = [dict(cell.split(": ", 1) for cell in row) for row in tiny_data_sets.read(case, tmp_path)]
    if case == "LSUN":
        # MindSpore gives a class another label in each part.
        labels = {"bedroom": "uint32 () [0]", "tower": "uint32 () [1]"}
        expected = [row | {"label": labels[row["image"].split("_")[0]]} for row in expected]
        rows.sort(key=lambda row: row["image"])
    assert [list(row.items()) for row in rows] == [list(row.items()) for row in expected]
