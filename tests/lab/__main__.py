"""`python -m lab prepare|demo|shell`, as the Makefile calls it."""

import os
import subprocess
import sys
from pathlib import Path

from lab.demo import demo, stage
from lab.fleet import Lab, prepare
from lab.machine import CHECKOUT, LabError, say


def shell(lab):
    stage(lab)
    kube, environment = lab.clusters["cluster"], lab.environment()
    environment["KUBECONFIG"] = str(kube.kubeconfig())
    environment["PATH"] += f":{Path(kube.programs['kubectl']).parent}"
    say(
        "ready: try `ansible-playbook playbooks/audit.yml`, `ansible head -a sinfo` or `kubectl get nodes`; exit to end"
    )
    subprocess.run([os.environ.get("SHELL", "sh")], cwd=CHECKOUT, env=environment, check=False)


def main(command):
    if command == "prepare":
        prepare()
    else:
        with Lab() as lab:
            {"demo": demo, "shell": shell}[command](lab)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except LabError as error:
        sys.exit(f"lab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
