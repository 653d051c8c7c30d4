---
# Prometheus rules for the file that gpuops_metrics_file names. They expect a run at least every hour.
groups:
  - name: gpuops
    rules:
      - alert: GpuNodeFaulty
        expr: gpuops_findings{severity="fault", node!=""} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has {{ $labels.code }}"
      - alert: GpuClusterFaulty
        expr: gpuops_findings{severity="fault", node=""} > 0
        labels: {severity: warning}
        annotations:
          summary: "A cluster has {{ $labels.code }}"
      - alert: GpuFleetPartlyUnseen
        expr: sum by (code) (gpuops_findings{severity="unknown"}) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "Part of the fleet cannot be inspected: {{ $labels.code }}"
      - alert: GpuopsActionFailed
        expr: gpuops_failed_actions > 0
        labels: {severity: critical}
        annotations:
          summary: A fix failed, or the budget left a faulty node in service
      - alert: GpuopsNotRunning
        expr: time() - gpuops_last_run_timestamp_seconds > 3 * 3600 or absent(gpuops_last_run_timestamp_seconds)
        labels: {severity: warning}
        annotations:
          summary: No run has reported for three hours
