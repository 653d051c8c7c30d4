---
release_summary: Safer to leave unattended, with more in the reports.
minor_changes:
  - A first run, an audit of a large cluster, and a sweep of a fleet that is all faulty take less time.
bugfixes:
  - cuda_device_order - used alone, it too leaves a host that sets another order.
