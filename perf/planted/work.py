"""What work.c does, in Python."""

import mmap
import os
import time

source, target = os.open("data.bin", os.O_RDONLY), os.open("out.bin", os.O_WRONLY | os.O_CREAT)
os.posix_fadvise(source, 0, 0, os.POSIX_FADV_RANDOM)
while os.read(source, 2**16):
    pass
for _ in range(12):
    os.write(target, bytes(4096))
    os.fdatasync(target)
sum(n * n for n in range(1_600_000 if "MORE_WORK" in os.environ else 600_000))
if "SLEEP" in os.environ:
    time.sleep(0.07)
for _ in range(30 if "FAULTS" in os.environ else 0):
    with mmap.mmap(-1, 2**22, mmap.MAP_PRIVATE) as fresh:
        fresh[::4096] = bytes(1024)
