---
- name: Verify
  hosts: gpu_nodes
  gather_facts: false
  tasks:
    - name: A login shell and a new service have the variable
      ansible.builtin.command:
        cmd: "{{ item }} printenv CUDA_DEVICE_ORDER"
      loop: [env -i sh -lc '"$@"' -, systemd-run --quiet --pipe --wait]
      register: printed
      changed_when: false
      failed_when: printed.stdout != "PCI_BUS_ID"
