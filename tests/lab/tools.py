"""Programs that only a few tests need, each fetched on first use."""

import asyncio
import shutil

import rattler

from lab import machine
from lab.machine import CACHE, CHECKOUT, cached, run


def chromium():
    if not shutil.which("chromium"):
        machine.PACKAGES.append("chromium")
        machine.install_packages()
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
