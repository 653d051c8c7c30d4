---
title: gpuops.fleet
changes_file: changelog.yaml
changes_format: combined
notesdir: fragments
keep_fragments: false
output:
  - {file: CHANGELOG.md, format: md, global_toc: false}
prelude_section_name: release_summary
prelude_section_title: Release Summary
changelog_nice_yaml: true
changelog_sort: version
use_fqcn: true
