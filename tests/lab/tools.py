"""Programs that only a few tests need, each fetched on first use."""

import asyncio
import shutil
import sys
import zipfile

import rattler

from lab import machine
from lab.machine import CACHE, CHECKOUT, cached, run

WITH_AWX = "ansible==12.3.0"


def chromium():
    if not shutil.which("chromium"):
        machine.install_packages(["chromium"])
    return shutil.which("chromium")


def promtool():
    """Unpacked, since installing its package would start a server."""

    def unpack(folder):
        run("apt-get", "update", check=False)
        run("apt-get", "download", "prometheus", cwd=folder)
        run("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder)

    return shutil.which("promtool") or cached("promtool", "prometheus", unpack) / "usr/bin/promtool"


def python(version):
    """The prefix of that Python."""

    async def install(prefix):
        detected = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [f"python={version}"], virtual_packages=detected)
        await rattler.install(records, target_prefix=prefix, cache_dir=CACHE / "conda", show_progress=False)

    return cached(f"python{version.replace('.', '')}", version, lambda prefix: asyncio.run(install(prefix)))


def ansible(version, interpreter):
    """The folder with the programs of that ansible-core, installed as the README says."""
    requirements = CHECKOUT / "requirements.txt"

    def install(folder):
        run(interpreter, "-m", "venv", folder)
        run(folder / "bin/pip", "install", "--no-compile", f"ansible-core=={version}", "-r", requirements)

    return cached("ansible", (version, str(interpreter), requirements.read_text()), install) / "bin"


def awx_collection():
    """A collections path with awx.awx, which comes in the package `ansible`."""

    def unpack(folder):
        run(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder, WITH_AWX)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith("ansible_collections/awx/")])

    return cached("awx", WITH_AWX, unpack)


def repository(folder):
    """A git repository of the checkout as it stands, committed or not."""
    run("git", "init", "--bare", folder)
    git = ("git", f"--git-dir={folder}", f"--work-tree={CHECKOUT}", "-c", "user.name=lab", "-c", "user.email=lab@lab")
    run(*git, "add", "--all", cwd=CHECKOUT)
    run(*git, "commit", "--no-verify", "--no-gpg-sign", "--message=snapshot")
    return folder
