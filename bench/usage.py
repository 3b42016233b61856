"""What a process costs by itself. Its rusage would mix that with its children's, so this polls."""
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Usage:
    mebibytes: float
    own_seconds: float
    childrens_seconds: float


def usage_of(process: subprocess.Popen[bytes]) -> Usage:
    """Waits for the process. Memory is its peak, and times are those of the CPU."""
    peak, entry = 0, Path(f"/proc/{process.pid}")
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if found := re.search(r"VmHWM:\s*(\d+)", (entry / "status").read_text()):
            peak = int(found[1])
        time.sleep(0.005)
    ticks = (entry / "stat").read_text().rpartition(")")[2].split()[11:15]
    user, system, *childrens = (int(count) / os.sysconf("SC_CLK_TCK") for count in ticks)
    process.wait()
    return Usage(peak / 1024, user + system, sum(childrens))
