"""Rotates a file in the steps that logrotate takes, and reads all its generations back."""

import contextlib
import datetime
import functools
import os
import shutil
import subprocess
from dataclasses import dataclass

COMPRESSORS = {".gz": "gzip", ".zst": "zstd"}


@dataclass(frozen=True)
class Scheme:
    method: str  # create, nocreate or copytruncate
    extension: str  # Of a compressed file, or empty.
    delaycompress: bool
    dateext: bool
    olddir: str  # Empty if the rotated files stay beside the log.

    @staticmethod
    def draw(rng):
        return Scheme(rng.choice(["create", "create", "nocreate", "copytruncate", "copytruncate"]),
                      rng.choice(["", *COMPRESSORS]), rng.random() < 0.5, rng.random() < 0.3,
                      rng.choice(["", "", "old"]))


@functools.lru_cache(maxsize=64)
def decompressed(extension, data):
    command = [COMPRESSORS[extension], "-dc"]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


class Log:
    def __init__(self, path, scheme):
        self.path = path
        self.scheme = scheme
        self.rotated = []  # The newest first.
        self.day = datetime.date(2026, 12, 28)

    def rotate(self, before_compressing=lambda: None, while_copying=contextlib.nullcontext):
        if not self.path.exists():
            return
        if self.scheme.delaycompress and self.rotated:
            self.compress_newest(before_compressing)
        newest = self.make_room()
        if self.scheme.method == "copytruncate":
            with while_copying():
                shutil.copyfile(self.path, newest)
                os.truncate(self.path, 0)
        else:
            self.path.rename(newest)
        if self.scheme.method == "create":
            self.path.open("ab").close()
        self.rotated.insert(0, newest)
        if not self.scheme.delaycompress:
            self.compress_newest(before_compressing)

    def make_room(self):
        """Returns the name for the next rotated file."""
        folder = self.path.parent / self.scheme.olddir
        folder.mkdir(exist_ok=True)
        if self.scheme.dateext:
            self.day += datetime.timedelta(days=1)
            return folder / f"{self.path.name}-{self.day:%Y%m%d}"
        for index, old in reversed(list(enumerate(self.rotated))):
            name = f"{self.path.name}.{index + 2}{self.scheme.extension}"
            self.rotated[index] = old.rename(old.with_name(name))
        return folder / f"{self.path.name}.1"

    def compress_newest(self, before_compressing):
        if not self.scheme.extension:
            return
        before_compressing()
        plain = self.rotated[0]
        packed = self.rotated[0] = plain.with_name(plain.name + self.scheme.extension)
        with plain.open("rb") as source, packed.open("xb") as target:
            # Through a pipe, since zstd fails if a file grows after it has taken its size.
            with subprocess.Popen([COMPRESSORS[self.scheme.extension]], stdin=subprocess.PIPE,
                                  stdout=target) as compressor:
                shutil.copyfileobj(source, compressor.stdin)
        assert compressor.returncode == 0
        shutil.copystat(plain, packed)
        plain.unlink()

    def remove_rotated(self, keep):
        while len(self.rotated) > keep:
            self.rotated.pop().unlink()

    def contents(self):
        """The text of each file, the oldest first."""
        for path in filter(os.path.exists, [*reversed(self.rotated), self.path]):
            data = path.read_bytes()
            yield decompressed(path.suffix, data) if path.suffix in COMPRESSORS else data
