---
- name: Compare gres.conf with the cards
  gpuops.fleet._inspect:
    kind: node
    settings: "{{ slurm_gres_settings }}"
    strict: true
  register: slurm_gres_found

- name: Say what is left to a person
  ansible.builtin.debug:
    msg: "{{ slurm_gres_found.findings }}"
  when: not slurm_gres_repair or not slurm_gres_found.settings.slurm_controller

- name: Leave a node that cannot be repaired from here
  ansible.builtin.meta: end_role
  when: not slurm_gres_repair or not slurm_gres_found.settings.slurm_controller

- name: Read every copy of slurm.conf, if the node's counts change
  gpuops.fleet.slurm_node_gres:
    node: "{{ slurm_gres_node }}"
    cluster: "{{ slurm_gres_found.evidence.slurm.cluster }}"
    slurm_conf: "{{ slurm_gres_found.settings.slurm_conf or omit }}"
  delegate_to: "{{ item }}"
  loop: "{{ slurm_gres_found.copies }}"
  loop_control:
    break_when: slurm_gres_copies.fingerprint is not defined
  check_mode: true
  diff: false
  changed_when: false
  ignore_unreachable: true
  ignore_errors: true
  register: slurm_gres_copies

- name: Write none unless all can be written alike
  ansible.builtin.fail:
    msg: "{{ slurm_gres_copies.results | gpuops.fleet._copies_problem }}"
  when: slurm_gres_copies.results | gpuops.fleet._copies_problem is truthy

- name: Drain the node
  gpuops.fleet._ask:
    scheduler: "{{ slurm_gres_scheduler }}"
    node: "{{ slurm_gres_node }}"
    state: held
    take_out: "{{ slurm_gres_repair.when }}"
    claim: "{{ slurm_gres_repair.claim }}"
  delegate_to: "{{ slurm_gres_scheduler.host }}"
  register: slurm_gres_hold

- name: Note the drain
  ansible.builtin.set_fact:
    slurm_gres_actions:
      - role: slurm_gres
        node: "{{ slurm_gres_node }}"
        changed: "{{ slurm_gres_hold.changed }}"
        done: "{{ slurm_gres_hold.done }}"
        left: "{{ slurm_gres_hold.left }}"

- name: Leave a node that is right, or still busy
  ansible.builtin.meta: end_role
  when: not slurm_gres_hold.ready

- name: Install the boot step
  ansible.builtin.import_tasks: boot_step.yml
  vars:
    slurm_gres_cards: "{{ slurm_gres_repair.cards }}"
  when: slurm_gres_edits

- name: Apply the repair
  ansible.builtin.import_tasks: apply.yml
