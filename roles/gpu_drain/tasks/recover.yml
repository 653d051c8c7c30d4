---
- name: Make sure that the node is still ours and empty, and count the attempt
  gpuops.fleet._ask:
    scheduler: "{{ gpu_drain_scheduler }}"
    node: "{{ gpu_drain_node }}"
    state: recovering
    step: "{{ gpu_drain_step }}"
  delegate_to: "{{ gpu_drain_scheduler.host }}"
  register: gpu_drain_attempt
  when: not ansible_check_mode

- name: Recover the node
  when: ansible_check_mode or gpu_drain_attempt.next | length > 0
  block:
    - name: Reset the cards
      gpuops.fleet.gpu_reset:
        gpus: "{{ gpu_drain_attempt.targets | default([]) }}"
      timeout: 600
      register: gpu_drain_reset
      changed_when: true
      when: gpu_drain_step == "reset"

    - name: Restart fabric manager
      ansible.builtin.systemd_service:
        name: nvidia-fabricmanager
        state: restarted
      when: gpu_drain_step == "restart"

    - name: Reboot
      ansible.builtin.reboot:
        msg: gpuops.fleet is rebooting this drained node to recover a GPU
        reboot_timeout: 1800
      timeout: 3700  # The module waits that long twice.
      register: gpu_drain_reboot
      when: gpu_drain_step == "reboot"

    - name: Stop where the step did not happen
      ansible.builtin.fail:
        msg: the host could not be reached for its {{ gpu_drain_step }}
      when: gpu_drain_reset is unreachable or gpu_drain_reboot is unreachable

    - name: Check the node and give it back
      ansible.builtin.import_tasks: give_back.yml
      when: not ansible_check_mode

    - name: Note the recovery
      ansible.builtin.set_fact:
        gpu_drain_actions:
          - role: gpu_drain
            node: "{{ gpu_drain_node }}"
            changed: true
            failed: "{{ gpu_drain_outcome.failed | default(false) }}"
            done: "{{ [gpu_drain_words[gpu_drain_step], gpu_drain_outcome.done | default('')] | select | join(', ') }}"
            left: "{{ gpu_drain_outcome.left | default('') }}"
            fixed: "{{ _gpuops_node.evidence.claimed if gpu_drain_outcome.changed | default(false) else [] }}"
      vars:
        gpu_drain_outcome: "{{ gpu_drain_returned.outcomes[gpu_drain_node] | default({}) }}"
