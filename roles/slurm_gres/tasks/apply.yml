---
- name: Make sure that the node is still drained and empty
  gpuops.fleet._ask:
    scheduler: "{{ slurm_gres_scheduler }}"
    node: "{{ slurm_gres_node }}"
    state: held
    take_out: never
    claim: "{{ slurm_gres_repair.claim }}"
  delegate_to: "{{ slurm_gres_scheduler.host }}"
  register: slurm_gres_still
  when: not ansible_check_mode

- name: Leave a node that someone has resumed meanwhile
  ansible.builtin.meta: end_role
  when: not ansible_check_mode and not slurm_gres_still.ready

- name: Validate and write gres.conf
  gpuops.fleet.gres_reconcile:
    node: "{{ slurm_gres_node }}"
    slurm_conf: "{{ slurm_gres_found.settings.slurm_conf or omit }}"
    gres_conf: "{{ slurm_gres_found.settings.gres_conf or omit }}"
    gpu_types: "{{ slurm_gres_gpu_types }}"
  register: slurm_gres_written

- name: Refresh the controller, if the order of the types changed
  gpuops.fleet._ask:
    scheduler: "{{ slurm_gres_scheduler }}"
    node: "{{ slurm_gres_node }}"
    state: refreshed
  delegate_to: "{{ slurm_gres_scheduler.host }}"
  register: slurm_gres_refresh
  changed_when: slurm_gres_refresh.changed or (ansible_check_mode and slurm_gres_repair.claim.refresh)
  when: slurm_gres_written is reachable

- name: Restart slurmd
  ansible.builtin.systemd_service:
    name: slurmd
    state: restarted
    daemon_reload: true

- name: Compare gres.conf with the cards again
  gpuops.fleet._inspect:
    kind: node
    settings: "{{ slurm_gres_settings }}"
  register: slurm_gres_verified
  when: not ansible_check_mode

- name: Keep the node drained unless it is right now
  ansible.builtin.fail:
    msg: >-
      the repair did not hold, so the node stays drained:
      {{ slurm_gres_verified.findings | map(attribute='summary') | join('; ') }}
  when: not ansible_check_mode and slurm_gres_verified.evidence.gres_repair.when | default('') != 'never'

- name: Resume the node once slurmd has registered
  gpuops.fleet._ask:
    scheduler: "{{ slurm_gres_scheduler }}"
    node: "{{ slurm_gres_node }}"
    state: released
    restarted_since: "{{ slurm_gres_hold.agent_started }}"
    timeout: "{{ slurm_gres_verify_timeout }}"
  delegate_to: "{{ slurm_gres_scheduler.host }}"
  register: slurm_gres_release
  changed_when: slurm_gres_release.changed or (ansible_check_mode and slurm_gres_hold.changed)

- name: Note the repair
  ansible.builtin.set_fact:
    slurm_gres_actions:
      - role: slurm_gres
        node: "{{ slurm_gres_node }}"
        changed: true
        done: "{{ slurm_gres_steps | select | join(', ') }}"
        left: "{{ slurm_gres_release.left }}"
        fixed: "{{ slurm_gres_repair.fixes }}"
  vars:
    slurm_gres_steps:
      - "{{ slurm_gres_hold.done }}"
      - "{{ 'linked the cards' if slurm_gres_repair.cards else '' }}"
      - "{{ 'repaired gres.conf' if slurm_gres_written is changed else '' }}"
      - "{{ 'refreshed the controller' if slurm_gres_refresh is changed else '' }}"
      - restarted slurmd
      - "{{ 'resumed' if slurm_gres_release is changed else '' }}"
