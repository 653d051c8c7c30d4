"""The demo's incidents on Slurm."""

from lab import incidents
from lab.machine import LabError, heading, say


def stage(lab):
    say("booting a Slurm controller and node63, whose five cards came up with the minors 4 3 2 0 1")
    lab.start_slurm({"node63": incidents.WRONG_GPU})


def before(lab):
    heading("A job that asks for the RTX 5090 gets the A100")
    _show_job(lab, incidents.A100)


def after(lab):
    heading("The job gets the RTX 5090")
    _show_job(lab, incidents.RTX5090)
    heading("And still does after a reboot shuffles the minors again, with no second run")
    lab.slurm.reboot(lab.hosts["node63"], incidents.BOOTS[1])
    _show_job(lab, incidents.RTX5090)


def _show_job(lab, expected):
    opened = lab.slurm.cards_opened("node63", "gpu:rtx5090:1")
    print("$ srun --gres=gpu:rtx5090:1 open-gpus", *opened, sep="\n", flush=True)
    if opened != [expected]:
        raise LabError(f"the job should have opened the {expected}")
