"""What the lab needs from the machine that it runs on."""

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("GPUOPS_LAB_CACHE", "/var/cache/gpuops-lab"))
PACKAGES = [
    "bindfs",
    "debian-archive-keyring",
    "debootstrap",
    "gcc",
    "iproute2",
    "libc6-dev",
    "netcat-openbsd",
    "openssh-client",
    "openssl",
    "systemd-container",
]


class LabError(Exception):
    """The lab cannot go on. The message says why."""


def say(message):
    print(f"lab: {message}", file=sys.stderr, flush=True)


def heading(text):
    print(f"\n== {text}\n", flush=True)


def run(*argv, check=True, **options):
    """Run a command to its end. A failure carries the command's output."""
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    done = subprocess.run([str(word) for word in argv], capture_output=True, errors="replace", check=False, **options)
    if check and done.returncode:
        raise LabError(f"{' '.join(done.args)} exited {done.returncode}:\n{(done.stdout + done.stderr)[-4000:]}")
    return done


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise LabError(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return result


def check_machine():
    release = platform.freedesktop_os_release() if sys.platform == "linux" else {}
    if not {"debian", "ubuntu"} & {release.get("ID"), *release.get("ID_LIKE", "").split()}:
        raise LabError("the lab needs Debian or Ubuntu; `make unit` runs anywhere")
    if os.geteuid():
        raise LabError("the lab needs root to boot its hosts: use sudo, or run `make unit`")


def install_packages(packages=PACKAGES):
    installed = run("dpkg-query", "-Wf", "${db:Status-Status} ${Package}\n", *packages, check=False).stdout
    if missing := [name for name in packages if f"installed {name}" not in installed.splitlines()]:
        say(f"installing {', '.join(missing)}")
        run("apt-get", "update", check=False)  # One dead third-party source must not stop the lab.
        quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        run("apt-get", "-o", "DPkg::Lock::Timeout=300", "install", "-y", "--no-install-recommends", *missing, env=quiet)


def cached(name, recipe, build):
    """Return the folder that `build` filled. It is built again when `recipe` changes or a build was cut short."""
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    finished = folder.with_suffix(".finished")
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            if folder.exists():
                shutil.rmtree(folder)
            folder.mkdir()
            build(folder)
            finished.touch()
    return folder
