from isatool.toolchain.components import cpu_driver
from tests.probes.made_up.rig import probe_on


def test_two_real_devices_copy_both_ways_and_a_cpu_gets_no_verdict():
    result = probe_on(cpu_driver("opencl").with_variables(POCL_DEVICES="basic pthread"), "opencl", "peer")
    assert [row.verified for row in result.measurements] == [True] * 4
    assert {row.route.answer for row in result.measurements if row.route} == {"unknown"}
    assert result.findings == []
