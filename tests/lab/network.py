"""The hosts' private network, and the way in for ssh."""

from lab.machine import run

SUBNET = "192.0.2"  # Reserved for documentation, and it exists only inside the sandbox.


class Network:
    def __init__(self, sandbox):
        self._sandbox = sandbox
        self._addresses = {}
        self._key = sandbox.folder / "id_ed25519"
        self.ssh_config = sandbox.folder / "ssh_config"
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self._key)
        sandbox.run("sh", "-ec", f"ip link add lab up type bridge; ip address add {SUBNET}.1/24 dev lab")
        self.ssh_config.write_text(
            f"IdentityFile {self._key}\n"
            "IdentitiesOnly yes\n"
            f"UserKnownHostsFile {sandbox.folder}/known_hosts\n"
            "StrictHostKeyChecking accept-new\n"
            f"ProxyCommand {' '.join(sandbox.enter())} nc %h %p\n"
        )

    def attach(self, name):
        """Give a host a network namespace on the bridge, and return its address."""
        number = 10 + len(self._addresses)
        self._addresses[name] = address = f"{SUBNET}.{number}"
        script = f"""
            ip netns add {name}
            ip link add veth{number} up master lab type veth peer name eth0 netns {name}
            ip -n {name} address add {address}/24 dev eth0
            ip -n {name} link set eth0 up
            ip -n {name} link set lo up
        """
        self._sandbox.run("sh", "-ec", script)
        return address

    def introduce(self, host):
        """Let a host resolve the others, and let the lab's key in."""
        names = {"localhost": "127.0.0.1", **self._addresses}
        host.write("/etc/hosts", "".join(f"{address} {name}\n" for name, address in names.items()))
        host.write("/root/.ssh/authorized_keys", self._key.with_suffix(".pub").read_text(), 0o600)
