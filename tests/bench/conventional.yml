---
- name: The same reads, as a careful playbook without the collection makes them
  hosts: gpu_nodes
  gather_subset: [min]
  vars:
    ansible_pipelining: true
  tasks:
    - name: Ask the driver, the kernel and Slurm
      ansible.builtin.command: "{{ item }}"
      loop:
        - nvidia-smi -q -x
        - nvidia-smi nvlink -s
        - nvidia-smi nvlink -e
        - grep -r . /proc/driver/nvidia --include=information --include=version
        - grep -Rs . /sys/class/infiniband --include=state --include=rate --include=link_downed --exclude-dir=device
        - find /dev -maxdepth 1 -name nvidia*
        - journalctl --dmesg --boot --quiet
        - systemctl show --property=ActiveState nvidia-fabricmanager
        - grep -h . /etc/slurm/gres.conf /etc/slurm/slurm.conf /etc/slurm/cgroup.conf
        - scontrol show node {{ inventory_hostname }}
      register: read
      changed_when: false

    - name: Judge
      ansible.builtin.set_fact:
        faulty: "{{ 'Xid' in read.results[6].stdout or 'GPU is lost' in read.results[0].stdout }}"

    - name: Keep gres.conf right
      ansible.builtin.copy:
        content: "Name=gpu File=/dev/nvidia[0-7]\n"
        dest: /etc/slurm/gres.conf
        mode: "0644"

    - name: Keep CUDA_DEVICE_ORDER set
      ansible.builtin.lineinfile:
        path: /etc/environment
        line: CUDA_DEVICE_ORDER=PCI_BUS_ID

    - name: Drain a faulty node
      ansible.builtin.command:
        cmd: scontrol update NodeName={{ inventory_hostname }} State=DRAIN Reason=gpu
      changed_when: true
      when: faulty
