import pytest

import isatool


def test_a_toolchain_that_cannot_be_captured_is_refused(tmp_path):
    with pytest.raises(isatool.InputError, match=r"radv-25\.0 is no driver for tgl"):
        isatool.capture(["true"], toolchains=["radv-25.0"], out=tmp_path)
