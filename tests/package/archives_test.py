"""Unpacks what CPack makes, and runs the example there.

Usage: archives_test.py SEDA CPACK CPACK_CONFIG
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import running
from running import SEDA, folder


def output(*command, **options):
    return subprocess.check_output(command, encoding="utf-8", **options)


def check_runtime(prefix):
    """The command must not depend on the compiler's C++ runtime, nor on the system's."""
    loaded = re.findall(r"(\S+) => (\S+)", output("ldd", prefix / "bin/seda"))
    runtime = [Path(path) for name, path in loaded if name.startswith(("libstdc++", "libgcc_s"))]
    assert len(runtime) == 2 and all(path.is_relative_to(prefix) for path in runtime), loaded


def check_stacks(prefix):
    running.SEDA = prefix / "bin/seda"
    with running.pipeline(running.STARVED) as address:
        running.wait_for(lambda: "seda::builtin::Simulate" in running.get(address, "/stacks"))


def check_installed(prefix):
    check_runtime(prefix)
    check_stacks(prefix)
    printed = output(
        prefix / "bin/seda", "run", "--quiet", "examples/access_log.yaml", cwd=prefix / "share/seda"
    )
    assert len(printed.splitlines()) == 10, printed
    assert (prefix / "share/doc/seda/examples/data/access.log").exists()

    manual = (prefix / "share/man/man1/seda.1").read_text().replace("\\-", "-")
    flags = {word for word in output(SEDA, "run", "--help").split() if word.startswith("--")}
    assert flags and all(flag in manual for flag in flags), manual


with folder() as place:
    output(sys.argv[2], "--config", sys.argv[3], "-B", place)

    (tarball,) = place.glob("*.tar.gz")
    output("tar", "--extract", "--file", tarball, cwd=place)
    check_installed(place / tarball.name.removesuffix(".tar.gz"))

    if shutil.which("dpkg-shlibdeps"):
        (deb,) = place.glob("*.deb")
        depends = output("dpkg-deb", "--field", deb, "Depends")
        assert all(name in depends for name in ["libc6 (>=", "libpcre2", "libyaml-cpp"]), depends
        assert "libstdc++" not in depends, depends
        output("dpkg-deb", "--extract", deb, place / "root")
        check_installed(place / "root/usr")
