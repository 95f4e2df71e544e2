"""Rank 1 ends as it is told, while rank 0 waits for it. Otherwise each rank describes its situation."""

import os
import subprocess
import sys
from pathlib import Path

import mindspore as ms
from mindspore import communication

communication.init()
if communication.get_rank() == 1 and sys.argv[1] == "raise":
    raise KeyError("a fault in the script")
if communication.get_rank() == 1 and sys.argv[1] == "exit":
    sys.exit(0)
communication.comm_func.barrier()
sockets = subprocess.run(["ss", "-Hltup"], capture_output=True, text=True, check=True).stdout.splitlines()
launcher = Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1]
ours = [line for line in sockets if any(f"pid={pid}," in line for pid in (os.getpid(), launcher))]
print("situation:", os.environ["RANK_ID"], os.environ["RANK_SIZE"], ms.get_context("runtime_num_threads"), len(ours))
