"""The read-only layers under every host: Debian with Slurm, then the NVIDIA driver's user space."""

import os
import shutil
from pathlib import Path

from lab.driver import VERSION
from lab.machine import cached, run, say

GUEST = Path(__file__).with_name("guest")
SUITE = "trixie"
SUITES = {"22.05": "bookworm", "24.11": SUITE, "newest": "sid"}  # By their Slurm.
PACKAGES = "systemd,systemd-sysv,dbus,munge,slurmctld,slurmd,slurm-client,openssh-server,python3,sudo,iproute2"
# Whatever is mounted or started in here ends with the command, even at Ctrl-C.
PRIVATELY = ("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")


def layers(suite=SUITE):
    """Return the layers, topmost first."""
    debian = _debian(suite)
    smi = cached("nvidia-smi", _debian(SUITE), lambda folder: _fetch_nvidia_smi(folder, _debian(SUITE)))
    nvml = cached("nvml", (GUEST / "nvml.c").read_text(), _build_nvml)
    return [nvml, smi, debian]


def _debian(suite):
    return cached(f"debian-{suite}", PACKAGES, lambda folder: _build_debian(folder, suite))


def _mirror():
    """The machine's own Debian mirror. With none, as on Ubuntu, debootstrap picks its default."""
    configured = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").stdout
    return (os.environ.get("DEBIAN_MIRROR") or configured).split()[:1]


def _build_debian(root, suite):
    say(f"building a Debian {suite} image with Slurm (once, about two minutes)")
    options = ("--variant=minbase", "--components=main,non-free", f"--include={PACKAGES}")
    run(*PRIVATELY, "debootstrap", *options, suite, root, *_mirror())
    run("systemctl", "--root", root, "disable", "slurmctld", "slurmd", "munge")
    (root / "etc/machine-id").write_text("")
    (root / "var/lib/dbus/machine-id").unlink(missing_ok=True)
    shutil.rmtree(root / "var/cache/apt/archives")


def _fetch_nvidia_smi(layer, debian):
    """Unpack NVIDIA's own nvidia-smi alone: its package would bring the library that the lab stands in for."""
    say("fetching nvidia-smi from Debian's non-free section")
    work = layer / "download"
    (work / "lists/partial").mkdir(parents=True)
    apt = (
        *("apt-get", "-o", f"Dir::Etc::SourceList={debian}/etc/apt/sources.list", "-o", "Dir::Etc::SourceParts=-"),
        *("-o", f"Dir::Etc::TrustedParts={debian}/etc/apt/trusted.gpg.d", "-o", f"Dir::State={work}"),
        *("-o", f"Dir::Cache={work}", "-o", "APT::Sandbox::User=root"),
    )
    run(*apt, "update")
    run(*apt, "download", "nvidia-smi", cwd=work)
    run("dpkg-deb", "--extract", next(work.glob("*.deb")), work)
    (layer / "usr/bin").mkdir(parents=True)
    shutil.move(work / "usr/lib/nvidia/current/nvidia-smi", layer / "usr/bin")
    shutil.rmtree(work)


def _build_nvml(layer):
    library = layer / f"usr/lib/libnvidia-ml.so.{VERSION}"
    library.parent.mkdir(parents=True)
    run("gcc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, GUEST / "nvml.c")
    library.with_name("libnvidia-ml.so.1").symlink_to(library.name)
