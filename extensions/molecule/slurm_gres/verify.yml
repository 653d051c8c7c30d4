---
- name: Verify
  hosts: slurm_controller
  gather_facts: false
  tasks:
    - name: A job that asks for the RTX 5090 opens it and no other card
      ansible.builtin.command:
        cmd: srun --immediate=30 --chdir=/tmp --gres=gpu:rtx5090:1 open-gpus
      register: opened
      changed_when: false
      failed_when: opened.stdout != "0000:1b:00.0 NVIDIA GeForce RTX 5090"
