---
# Creates the templates, workflows and schedules. It needs the collection awx.awx and its CONTROLLER_* variables.
- name: Set up gpuops.fleet in AWX
  hosts: localhost
  gather_facts: false
  vars:
    # What AWX must have already, by name.
    fleet_organization: Default
    fleet_project: gpuops.fleet
    fleet_inventory: GPU fleet
    fleet_environment: gpuops.fleet
    fleet_credentials: [GPU fleet SSH, GPU fleet Kubernetes]

    fleet_remediate_hourly: false
    fleet_templates:
      - name: GPU audit
        playbook: playbooks/audit.yml
        slices: 4
        extra_vars: {gpuops_artifact_bundle: true}
      - name: GPU report
        playbook: playbooks/replay.yml
      - name: GPU remediation
        playbook: playbooks/remediate.yml
      - name: GPU recovery
        playbook: playbooks/remediate.yml
        extra_vars:
          gpuops_actions: {gpu.xid: reset}  # It replaces the inventory's, so repeat those here.
      - name: GPU release
        playbook: playbooks/release.yml
  tasks:
    - name: Create the job templates
      awx.awx.job_template:
        name: "{{ item.name }}"
        organization: "{{ fleet_organization }}"
        project: "{{ fleet_project }}"
        inventory: "{{ fleet_inventory }}"
        execution_environment: "{{ fleet_environment }}"
        credentials: "{{ fleet_credentials }}"
        playbook: "{{ item.playbook }}"
        job_slice_count: "{{ item.slices | default(1) }}"
        extra_vars: "{{ item.extra_vars | default({}) }}"
        ask_limit_on_launch: true
        ask_job_type_on_launch: true
        diff_mode: true
      loop: "{{ fleet_templates }}"

    - name: Create the sweep, which merges the audit's slices into one report
      awx.awx.workflow_job_template:
        name: GPU sweep
        organization: "{{ fleet_organization }}"
        workflow_nodes:
          - identifier: audit
            unified_job_template: {type: job_template, name: GPU audit}
            related: {success_nodes: [{identifier: report}]}
          - identifier: report
            unified_job_template: {type: job_template, name: GPU report}

    - name: Create the workflow in which a person approves of resets
      awx.awx.workflow_job_template:
        name: GPU recovery with approval
        organization: "{{ fleet_organization }}"
        survey_enabled: true
        survey_spec:
          name: Budget
          description: How much of the fleet this run may take out of service
          spec:
            - variable: gpuops_max_new
              question_name: Nodes that may be taken out this hour
              question_description: A count such as 2, or a share such as 5%
              type: text
              required: true
              min: 1
              max: 8
        workflow_nodes:
          - identifier: audit
            unified_job_template: {type: job_template, name: GPU audit}
            related: {success_nodes: [{identifier: report}]}
          - identifier: report
            unified_job_template: {type: job_template, name: GPU report}
            related: {success_nodes: [{identifier: approval}]}
          - identifier: approval
            unified_job_template: {type: workflow_approval, name: Reset the faulty GPUs, timeout: 3600}
            related: {success_nodes: [{identifier: recovery}]}
          - identifier: recovery
            unified_job_template: {type: job_template, name: GPU recovery}

    - name: Schedule the sweep, and the remediation if fleet_remediate_hourly says so
      awx.awx.schedule:
        name: "{{ item.template }}, hourly"
        organization: "{{ fleet_organization }}"
        unified_job_template: "{{ item.template }}"
        rrule: DTSTART:20270101T00{{ item.minute }}00Z RRULE:FREQ=HOURLY;INTERVAL=1
        enabled: "{{ item.enabled }}"
      loop:
        - {template: GPU sweep, minute: "00", enabled: true}
        - {template: GPU remediation, minute: "30", enabled: "{{ fleet_remediate_hourly }}"}
