---
- name: Keep the cause
  ansible.builtin.set_fact:
    slurm_gres_failure: "{{ ansible_failed_result.msg | default(ansible_failed_task.name) }}"

- name: Give the cause as the drain's reason
  gpuops.fleet._ask:
    scheduler: "{{ slurm_gres_scheduler }}"
    node: "{{ slurm_gres_node }}"
    state: held
    take_out: never
    claim: "{{ slurm_gres_repair.claim | combine({'reason': 'repair failed: ' ~ slurm_gres_failure}) }}"
  delegate_to: "{{ slurm_gres_scheduler.host }}"
  register: slurm_gres_still

# A shared file may hold other nodes' repairs by now, so it is left as it is.
- name: Put back what was there
  when: slurm_gres_edits and slurm_gres_still.ready and not slurm_gres_repair.shared
  block:
    - name: Restore gres.conf
      ansible.builtin.copy:
        src: "{{ item.value }}"
        dest: "{{ item.key }}"
        remote_src: true
        follow: true
        mode: preserve
      loop: "{{ slurm_gres_own.backup_files | default({}) | dict2items | selectattr('value') }}"

    - name: Restore the counts
      ansible.builtin.include_tasks: counts.yml
      vars:
        slurm_gres_counts: "{{ slurm_gres_repair.gres_before }}"

    - name: Restore the links
      ansible.builtin.import_tasks: boot_step.yml
      vars:
        slurm_gres_cards: "{{ slurm_gres_repair.cards_before }}"

    - name: Restart the daemons
      ansible.builtin.import_tasks: restart.yml
  rescue:
    - name: Keep that cause too
      ansible.builtin.set_fact:
        slurm_gres_failure: "{{ slurm_gres_failure }}; then {{ ansible_failed_task.name | lower }} failed too"

- name: Fail
  ansible.builtin.fail:
    msg: "it stays drained: {{ slurm_gres_failure }}"
