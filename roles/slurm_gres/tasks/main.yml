---
- name: Repair gres.conf
  module_defaults:
    gpuops.fleet.node_evidence: &files
      node: "{{ slurm_gres_node_name }}"
      slurm_conf: "{{ slurm_gres_slurm_conf }}"
      gres_conf: "{{ slurm_gres_gres_conf }}"
      gpu_types: "{{ slurm_gres_gpu_types }}"
    gpuops.fleet.gres_reconcile: *files
    gpuops.fleet.node_hold:
      node: "{{ slurm_gres_found.slurm.node }}"
      cluster: "{{ slurm_gres_found.slurm.cluster }}"
      slurm_conf: "{{ slurm_gres_slurm_conf }}"
      cause: "{{ slurm_gres_found.gres_repair.cause }}"
  block:
    - name: Compare gres.conf with the cards
      gpuops.fleet.node_evidence:
      register: slurm_gres_found

    - name: Say what is left to a person
      ansible.builtin.debug:
        msg: "{{ slurm_gres_found.findings }}"
      when: not slurm_gres_found.gres_repair or not slurm_gres_controller

    - name: Leave a node that cannot be repaired from here
      ansible.builtin.meta: end_role
      when: not slurm_gres_found.gres_repair or not slurm_gres_controller

    - name: Drain the node
      gpuops.fleet.node_hold:
        state: held
        take_out: "{{ slurm_gres_found.gres_repair.when }}"
        refresh: "{{ slurm_gres_found.gres_repair.refresh }}"
      delegate_to: "{{ slurm_gres_controller }}"
      register: slurm_gres_hold

    - name: Note the drain
      ansible.builtin.set_fact:
        slurm_gres_actions:
          - role: slurm_gres
            node: "{{ slurm_gres_found.slurm.node }}"
            changed: "{{ slurm_gres_hold.changed }}"
            done: "{{ slurm_gres_hold.done }}"
            left: "{{ slurm_gres_hold.left }}"

    - name: Leave a node that is right, or still busy
      ansible.builtin.meta: end_role
      when: not slurm_gres_hold.ready

    - name: Install the boot step
      ansible.builtin.import_tasks: boot_step.yml
      when: slurm_gres_found.gres_repair.cards | length > 0

    - name: Apply the repair
      ansible.builtin.import_tasks: apply.yml
