"""The demo's incidents on Slurm."""

from lab import incidents
from lab.incidents import BAD_PAIR
from lab.machine import LabError, heading, say


def stage(lab):
    say("booting a Slurm controller, node63 with its five cards' minors shuffled, and node64 with a bad card")
    lab.start_slurm({"node63": incidents.WRONG_GPU, "node64": incidents.COMMENTED_OUT})
    lab.groups["gpu_nodes"]["node64"]["gpuops_exclude_gpus"] = BAD_PAIR[:1]
    lab.groups["slurm_controller"]["head"] |= {"gpuops_max_new": 4, "gpuops_max_out": 4}


def before(lab):
    heading("On node63, a job that asks for the RTX 5090 gets the A100")
    _show_job(lab, incidents.A100)
    heading(f"On node64, a bad card and its partner are commented out. The inventory excludes {BAD_PAIR[0]}")
    _show_bad_pair(lab, reachable=BAD_PAIR)


def after(lab):
    heading("On node63, the job gets the RTX 5090")
    _show_job(lab, incidents.RTX5090)
    heading("And still does after a reboot shuffles the minors again, with no second run")
    lab.slurm.reboot(lab.hosts["node63"], incidents.BOOTS[1])
    _show_job(lab, incidents.RTX5090)
    heading("On node64, the pair is out of every job's reach")
    _show_bad_pair(lab, reachable=[])


def _show_job(lab, expected):
    opened = lab.slurm.cards_opened("node63", "gpu:rtx5090:1")
    print("$ srun --gres=gpu:rtx5090:1 open-gpus", *opened, sep="\n", flush=True)
    if opened != [expected]:
        raise LabError(f"the job should have opened the {expected}")


def _show_bad_pair(lab, reachable):
    reached = sorted(lab.slurm.reachable("node64") & set(BAD_PAIR))
    print(f"Of {' and '.join(BAD_PAIR)}, jobs can open: {', '.join(reached) or 'neither'}", flush=True)
    if reached != reachable:
        raise LabError(f"jobs should be able to open {reachable}")
