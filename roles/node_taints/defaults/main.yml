---
node_taints_kubeconfig: "{{ gpuops_kubeconfig | default('') }}"
node_taints_context: "{{ gpuops_context | default('') }}"
node_taints_taints: "{{ gpuops_taints | default({}, true) }}"
node_taints_accept: "{{ gpuops_accept | default([], true) }}"
node_taints_verify_timeout: "{{ gpuops_verify_timeout | default(300, true) }}"
node_taints_expected_resources: "{{ gpuops_expected_resources | default([], true) }}"
node_taints_restart_plugins: "{{ gpuops_restart_plugins | default([], true) }}"
