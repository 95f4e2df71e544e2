"""Rank 1 ends as it is told, while rank 0 waits for it. Otherwise each rank describes its situation."""

import os
import subprocess
import sys

import mindspore as ms
from mindspore import communication

communication.init()
if communication.get_rank() == 1 and sys.argv[1] == "raise":
    raise KeyError("a fault in the script")
if communication.get_rank() == 1 and sys.argv[1] == "exit":
    sys.exit(0)
communication.comm_func.barrier()
sockets = subprocess.run(["ss", "-Hltup"], capture_output=True, text=True, check=True).stdout.splitlines()
ours = [line for line in sockets if any(f"pid={pid}," in line for pid in (os.getpid(), os.getppid()))]
print("situation:", os.environ["RANK_ID"], os.environ["RANK_SIZE"], ms.get_context("runtime_num_threads"), len(ours))
