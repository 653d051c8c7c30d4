"""A host: systemd and sshd in a container, on a disk that survives reboots."""

import importlib.util
import os
import select
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from lab.image import GUEST
from lab.keeper import remove_cgroups
from lab.machine import LabError, run, wait_until

REBOOT = 133  # systemd-nspawn's exit status when the host asks for one.
SLURM_NOTICES_A_REBOOT = 3  # Seconds that a host must stay away.
SITE_PACKAGES = "usr/lib/python3/dist-packages"
FABRIC_MANAGER = "[Service]\nExecStart=/usr/local/bin/nv-fabricmanager\n[Install]\nWantedBy=multi-user.target\n"


class Host:
    """Prepare the disk with `write`, then `power_on`."""

    def __init__(self, sandbox, name, address, hardware, layers):
        self.name, self.address, self.hardware = name, address, hardware
        self._sandbox = sandbox
        self._folder = sandbox.folder / name
        self._pid = None
        for part in ("disk", "work", "root", "hw/dev", "hw/devices"):
            (self._folder / part).mkdir(parents=True)
        overlay = f"lowerdir={':'.join(map(str, layers))},upperdir={self._folder}/disk,workdir={self._folder}/work"
        sandbox.run("mount", "-t", "overlay", "-o", overlay, "overlay", self._folder / "root")
        self.write("/etc/hostname", f"{name}\n")
        self.write("/etc/systemd/system.conf.d/lab.conf", "[Manager]\nDefaultTimeoutStopSec=3s\n")
        self.write("/usr/local/sbin/lab-init", (GUEST / "init").read_text(), 0o755)
        for program in ("open-gpus", "modinfo", "nv-fabricmanager"):
            self.write(f"/usr/local/bin/{program}", (GUEST / program).read_text(), 0o755)
        self.write("/etc/systemd/system/nvidia-fabricmanager.service", FABRIC_MANAGER)
        if hardware.switches:
            self.enable("nvidia-fabricmanager")
        self.write(f"/{SITE_PACKAGES}/pynvml.py", Path(importlib.util.find_spec("pynvml").origin).read_text())

    def path(self, path):
        """A file on the host's disk, whether the host is on or off."""
        return self._sandbox.path(self._folder / "root" / path.lstrip("/"))

    def write(self, path, text, mode=0o644):
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).write_text(text)
        self.path(path).chmod(mode)

    def read(self, path):
        return self.path(path).read_text()

    def play_resets(self):
        """Each is logged in /root/resets, and clears the memory errors unless /root/incurable exists."""
        self.write("/usr/local/bin/nvidia-smi", (GUEST / "resetting-smi").read_text(), 0o755)

    def copy_out(self, path):
        return shutil.copytree(self.path(path), self._folder / "shared")

    def mount(self, folder, path):
        shutil.rmtree(self.path(path))
        self.path(path).mkdir()
        self._sandbox.run(
            "bindfs", "-o", "attr_timeout=0,entry_timeout=0", folder, self._folder / "root" / path.lstrip("/")
        )

    def enable(self, *units):
        self._sandbox.run("systemctl", "--root", self._folder / "root", "enable", *units)

    def run(self, command, check=True):
        """Run a shell command as root, the way a person at the console would."""
        enter = ("nsenter", "--target", self._pid, "--all", "env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin")
        return run(*enter, "sh", "-c", command, check=check, timeout=120).stdout

    def change_hardware(self, hardware):
        """Change the cards under the running host, as a driver reload or a failure does."""
        self.hardware = hardware
        hardware.render(self._folder / "hw")
        hardware.make_device_files(Path(f"/proc/{self._pid}/root/dev"))

    def power_on(self):
        threading.Thread(target=self._stay_on, daemon=True).start()

    def reboot(self, hardware=None):
        self.hardware = hardware or self.hardware
        previous = self._pid
        self.run("systemctl reboot", check=False)
        wait_until(lambda: self._pid != previous, f"{self.name} to reboot")
        self.wait_for_ssh()

    def wait_for_ssh(self):
        try:
            wait_until(lambda: self._pid and self.run("systemctl is-active ssh", check=False) == "active\n", "sshd")
        except LabError as error:
            raise LabError(f"{self.name}: {error}\n{self._sandbox.log(self.name)}") from None

    def _feed_journal(self, kmsg):
        """Through a pipe, the journal takes each record and none is left to read. It must come one per write."""
        os.mkfifo(kmsg)
        pipe = os.open(kmsg, os.O_RDWR)

        def feed():
            for record in self.hardware.kmsg():
                os.write(pipe, record.encode())
                wait_until(lambda: not select.select([pipe], [], [], 0)[0], "the journal")

        threading.Thread(target=feed, daemon=True).start()

    def uptime(self):
        return float(self.run("cat /proc/uptime").split()[0])

    def _stay_on(self):
        while self._boot() == REBOOT:
            remove_cgroups([self._sandbox.path(cgroup) for cgroup in self._sandbox.cgroups(self.name)])
            time.sleep(SLURM_NOTICES_A_REBOOT)

    def _boot(self):
        hw = self._folder / "hw"
        self.hardware.render(hw)
        self.hardware.make_device_files(hw / "devices")
        if self.hardware.log_wrapped:
            self._feed_journal(hw / "dev/kmsg")
        cgroups = self._sandbox.cgroups(self.name)
        for cgroup in cgroups:
            self._sandbox.path(cgroup).mkdir(parents=True)
        join = "".join(f"echo 0 > {cgroup}/cgroup.procs; " for cgroup in cgroups)
        uptime = int(time.monotonic()) - self.hardware.uptime
        nspawn = self._sandbox.start(
            self.name,
            *("sh", "-ec", f'{join}exec "$@"', "-", "nsenter", f"--net=/run/netns/{self.name}"),
            *("unshare", "--time", f"--boottime={-uptime}", f"--monotonic={-uptime}"),
            *("env", "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1"),
            *("systemd-nspawn", "--directory", self._folder / "root", "--machine", self.name, "--register=no"),
            *("--keep-unit", "--link-journal=no", "--console=pipe", "--resolv-conf=off", "--timezone=off"),
            *(f"--bind={hw}:/hw", f"--bind-ro={hw}/dev/kmsg:/dev/kmsg", "/usr/local/sbin/lab-init"),
        )
        init = self._sandbox.path(cgroups[0]) / "payload/init.scope/cgroup.procs"
        while nspawn.poll() is None:
            with suppress(OSError, IndexError):
                self._pid = init.read_text().split()[0]
                break
            time.sleep(0.05)
        return nspawn.wait()
