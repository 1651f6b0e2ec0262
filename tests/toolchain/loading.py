import os
import subprocess
import sys
from pathlib import Path

CREATE_INSTANCE = "import vulkan; instance = vulkan.vkCreateInstance(vulkan.VkInstanceCreateInfo(), None)"


def loaded_by(environment, code):
    """The files that a Python process has mapped once it has run the code."""
    command = environment.command(sys.executable, "-c", f"{code}\nprint(open('/proc/self/maps').read())")
    done = subprocess.run(
        command, env=environment.applied_to(dict(os.environ)), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return {Path(line[line.index("/") :]) for line in done.stdout.splitlines() if "/" in line}
