---
- name: Compare the hidden cards with those that are to be
  gpuops.fleet._inspect:
    kind: node
    settings:
      exclude_gpus: "{{ gpu_hide_gpus }}"
    options: {remember: true}  # A hidden card can no longer tell its bridged partner.
    strict: true
  register: gpu_hide_found

- name: Leave a host that is right, or that Slurm looks after
  ansible.builtin.meta: end_role
  when: not gpu_hide_found.evidence.hiding

- name: Hide the cards
  vars:
    gpu_hide_cards: "{{ gpu_hide_found.evidence.hiding.cards }}"
    gpu_hide_python: "{{ gpu_hide_found.evidence.hiding.python }}"
  block:
    - name: Hide them now
      ansible.builtin.import_tasks: script.yml

    - name: Install the unit that hides them at boot
      ansible.builtin.template:
        src: gpuops-hide.service.j2
        dest: /etc/systemd/system/gpuops-hide.service
        owner: root
        mode: "0644"
      register: gpu_hide_unit

    - name: Enable it while any card is to be hidden
      ansible.builtin.systemd_service:
        name: gpuops-hide
        enabled: "{{ gpu_hide_cards | length > 0 }}"
        daemon_reload: true
      when: not (ansible_check_mode and gpu_hide_unit is changed)

    - name: Note what was done
      ansible.builtin.set_fact:
        gpu_hide_actions:
          - role: gpu_hide
            node: "{{ inventory_hostname }}"
            changed: true
            done: "the driver now hides {{ gpu_hide_cards | join(', ') or 'no card' }}"
            fixed: "{{ gpu_hide_found.evidence.hiding.fixes }}"
