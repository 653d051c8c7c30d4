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

- name: Write the files
  ansible.builtin.include_tasks: write.yml
  when: slurm_gres_edits

- name: Put them to use, and give the node back
  block:
    - name: Restart the daemons
      ansible.builtin.import_tasks: restart.yml

    - name: Compare gres.conf with the cards again
      gpuops.fleet._inspect:
        kind: node
        settings: "{{ slurm_gres_settings }}"
      register: slurm_gres_verified
      when: not ansible_check_mode

    - name: Keep the node drained unless it is right now
      ansible.builtin.fail:
        msg: "the repair did not hold: {{ slurm_gres_verified.findings | map(attribute='summary') | join('; ') }}"
      when: not ansible_check_mode and slurm_gres_verified.evidence.gres_repair.when | default('') != 'never'

    - name: Test a node that is about to return
      ansible.builtin.include_role:
        name: gpuops.fleet.gpu_drain
        tasks_from: accept
        rolespec_validate: false
      vars:
        gpu_drain_command: >-
          {{ not ansible_check_mode and slurm_gres_still.ours and not slurm_gres_verified.evidence.claim
             and slurm_gres_found.settings.acceptance_command }}

    - name: Resume the node once slurmd has registered
      gpuops.fleet._ask:
        scheduler: "{{ slurm_gres_scheduler }}"
        node: "{{ slurm_gres_node }}"
        state: released
        about: "{{ slurm_gres_verified if slurm_gres_repair.recount | default(false) and not ansible_check_mode else omit }}"
        refusal: "{{ gpu_drain_refusal }}"
        restarted_since: "{{ slurm_gres_hold.agent_started }}"
        timeout: "{{ slurm_gres_verify_timeout }}"
      delegate_to: "{{ slurm_gres_scheduler.host }}"
      register: slurm_gres_release
      changed_when: slurm_gres_release.changed or (ansible_check_mode and slurm_gres_hold.changed)
  rescue:
    - name: Roll back
      ansible.builtin.import_tasks: roll_back.yml

- name: Remove the boot step where nothing needs it any more
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop:
    - /etc/systemd/system/slurmd.service.d/gpuops-links.conf
    - /etc/gpuops/gpu-links.json
    - /etc/gpuops/gpu-links.py
  when: slurm_gres_edits and slurm_gres_repair.cards | length == 0

- name: Note the repair
  ansible.builtin.set_fact:
    slurm_gres_diff: "{{ slurm_gres_writes | selectattr('diff', 'defined') | map(attribute='diff') | flatten }}"
    slurm_gres_actions:
      - role: slurm_gres
        node: "{{ slurm_gres_node }}"
        changed: true
        done: "{{ slurm_gres_steps | select | join(', ') }}"
        failed: "{{ gpu_drain_refusal is truthy }}"
        left: "{{ slurm_gres_release.left }}"
        fixed: "{{ slurm_gres_repair.fixes | default([]) + slurm_gres_contained }}"
  vars:
    slurm_gres_writes: >-
      {{ [slurm_gres_own | default({})] + slurm_gres_shared.results | default([]) + slurm_gres_copied.results[:1] | default([]) }}
    slurm_gres_steps:
      - "{{ slurm_gres_hold.done }}"
      - "{{ 'linked the cards' if slurm_gres_repair.cards | default({}) else '' }}"
      - "{{ 'repaired gres.conf' if slurm_gres_own | default({}) is changed or slurm_gres_shared | default({}) is changed else '' }}"
      - "{{ 'recounted it in slurm.conf' if slurm_gres_repair.recount | default(false) else '' }}"
      - "{{ 'refreshed the controller' if slurm_gres_hold.refresh else '' }}"
      - restarted slurmd
      - "{{ 'resumed' if slurm_gres_release is changed else '' }}"
    slurm_gres_contained: >-
      {{ slurm_gres_found.evidence.claimed
         | difference(slurm_gres_verified.evidence.claimed | default(slurm_gres_found.evidence.claimed)) }}

- name: Fail where the node did not pass
  ansible.builtin.fail:
    msg: "{{ slurm_gres_release.left }}"
  when: gpu_drain_refusal is truthy
