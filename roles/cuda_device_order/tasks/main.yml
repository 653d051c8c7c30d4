---
- name: Check the settings
  gpuops.fleet._check_settings:

- name: See whether an earlier run stopped short
  ansible.builtin.stat:
    path: &mark /var/lib/gpuops/cuda-order.unfinished
    get_mime: false
    get_attributes: false
  register: cuda_device_order_mark

- name: Leave a mark until the end, since the files do not show whether the daemons have read them
  ansible.builtin.lineinfile:
    path: *mark
    line: The role gpuops.fleet.cuda_device_order has not finished.
    create: true
    mode: "0644"
  changed_when: false
  diff: false

- name: Set it for logins without a shell profile, as over ssh
  ansible.builtin.blockinfile:
    path: /etc/environment
    block: CUDA_DEVICE_ORDER=PCI_BUS_ID
    marker: "# {mark} gpuops.fleet"
    state: "{{ cuda_device_order_state }}"
    create: "{{ cuda_device_order_state == 'present' }}"
    mode: u+rw,a+r
  register: cuda_device_order_environment

- name: Set it for login shells and for services
  when: cuda_device_order_state == "present"
  block:
    - name: Make the folder for systemd's settings
      ansible.builtin.file:
        path: /etc/systemd/system.conf.d
        state: directory
        owner: root
        mode: "0755"

    - name: Write the files
      ansible.builtin.template:
        src: "{{ item | basename }}.j2"
        dest: "{{ item }}"
        owner: root
        mode: "0644"
      loop: &files
        - /etc/profile.d/gpuops-cuda.sh
        - /etc/systemd/system.conf.d/gpuops-cuda.conf
      register: cuda_device_order_written

- name: Remove the files
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: *files
  register: cuda_device_order_removed
  when: cuda_device_order_state == "absent"

- name: Have systemd read its settings, which restarts nothing  # noqa: no-handler
  ansible.builtin.systemd_service:
    daemon_reload: true
  register: cuda_device_order_reloaded
  when: cuda_device_order_written is changed or cuda_device_order_removed is changed or cuda_device_order_unfinished

- name: Set it for Slurm jobs
  ansible.builtin.include_tasks: jobs.yml
  when: cuda_device_order_task_prolog | bool or cuda_device_order_state == "absent"

- name: Remove the mark
  ansible.builtin.file:
    path: *mark
    state: absent
  changed_when: false
  diff: false
  when: cuda_device_order_reloaded is reachable and cuda_device_order_refreshed | default({}) is reachable

- name: Note what was done
  ansible.builtin.set_fact:
    cuda_device_order_actions:
      - role: cuda_device_order
        node: "{{ inventory_hostname }}"
        changed: "{{ cuda_device_order_changed }}"
        done: "{{ cuda_device_order_words[cuda_device_order_state] if cuda_device_order_changed else '' }}"
        fixed: "{{ ['gres.no_device_order TaskProlog'] if cuda_device_order_for_jobs else [] }}"
  vars:
    cuda_device_order_words: {present: set CUDA_DEVICE_ORDER, absent: unset CUDA_DEVICE_ORDER}
    cuda_device_order_for_jobs: >-
      {{ cuda_device_order_prolog | default({}) is changed or cuda_device_order_refreshed | default({}) is changed }}
    cuda_device_order_changed: >-
      {{ cuda_device_order_for_jobs or cuda_device_order_environment is changed
         or cuda_device_order_written is changed or cuda_device_order_removed is changed }}
