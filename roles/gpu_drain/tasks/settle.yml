---
# Each task runs once for all hosts, so a scheduler sees all its nodes together and the worst faults go first.
- name: Group the nodes by their scheduler  # noqa: run-once[task]
  gpuops.fleet._calls:
    cleared_by: "{{ gpu_drain_cleared_by }}"
  run_once: true
  register: gpu_drain_calls

- name: Take faulty nodes out, and give sound ones back  # noqa: run-once[task]
  gpuops.fleet._ask:
    scheduler: "{{ item }}"
    state: settled
    requests: "{{ item.requests }}"
    tolerant: true
  delegate_to: "{{ item.host }}"
  loop: "{{ gpu_drain_calls.calls }}"
  loop_control:
    label: "{{ item.host }}"
  run_once: true
  register: gpu_drain_answers
  ignore_errors: true  # Only a deadline fails it, and the plan then treats the scheduler as out of reach.

- name: Plan  # noqa: run-once[task]
  gpuops.fleet._plan:
    answers: "{{ gpu_drain_answers.results }}"
    repairs: "{{ gpu_drain_alone is not defined and not gpu_drain_cleared_by }}"
  run_once: true
  register: _gpuops_plan  # noqa: var-naming[no-role-prefix]
