---
# Shared by every scenario. tests/integration/test_molecule.py starts the lab and stages each role's incident.
prerun: false
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/playbooks/collections
    ANSIBLE_PIPELINING: "true"
  executor:
    args:
      ansible_playbook:
        - --inventory=${GPUOPS_LAB_INVENTORY}
scenario:
  test_sequence:
    - converge
    - idempotence
    - verify
