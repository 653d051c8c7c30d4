"""Holds the lab's namespaces open until its standard input closes, then removes every trace of the lab.

It runs in a session and a mount namespace of its own, so it outlives whatever ends its parent, SIGKILL included.
"""

import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

# Version 1 `devices` and `freezer` can be mounted beside version 2, so the hosts see one layout on any machine.
HIERARCHIES = {
    "unified": ("-t", "cgroup2"),
    "devices": ("-t", "cgroup", "-o", "devices"),
    "freezer": ("-t", "cgroup", "-o", "freezer"),
}
# Process 1 of the lab. Ignoring SIGCHLD makes the kernel reap the orphans that it inherits.
INIT = "mount -t tmpfs tmpfs /run; mount -t cgroup2 none /sys/fs/cgroup; echo; trap '' CHLD; exec sleep infinity"


def remove_cgroups(trees):
    """Remove cgroup trees whose processes were killed. A frozen process dies only once it is thawed."""
    deadline = time.monotonic() + 30
    while (left := [tree for tree in trees if tree.exists()]) and time.monotonic() < deadline:
        for tree in left:
            with suppress(OSError):
                for state in tree.rglob("freezer.state"):
                    state.write_text("THAWED")
                for procs in sorted(tree.rglob("cgroup.procs"), key=lambda path: -len(path.parts)):
                    procs.parent.rmdir()
        time.sleep(0.02)


def keep(folder):
    mounts = [folder / "cgroup" / name for name in HIERARCHIES]
    try:
        for mount in mounts:
            mount.mkdir(parents=True)
            subprocess.run(["mount", *HIERARCHIES[mount.name], "none", mount], check=True)
        unshare = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        launcher = subprocess.Popen([*unshare, "bash", "-ec", INIT], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        try:
            if launcher.stdout.readline():
                print(launcher.pid, flush=True)
                sys.stdin.read()
        finally:
            launcher.kill()
            remove_cgroups([mount / folder.name for mount in mounts])
            launcher.wait()
    finally:
        for mount in filter(Path.is_mount, mounts):
            subprocess.run(["umount", "--lazy", mount], check=True)
        shutil.rmtree(folder)


if __name__ == "__main__":
    keep(Path(sys.argv[1]))
