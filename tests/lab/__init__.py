"""Real systemd, sshd, Slurm and Kubernetes on one machine, with stand-ins for the hardware."""
