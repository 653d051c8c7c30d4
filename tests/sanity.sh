#!/bin/sh -e
# The parts of `ansible-test sanity` that need no download, on the collection as users install it.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
export ANSIBLE_COLLECTIONS_PATH="$work"
ansible-galaxy collection build --output-path "$work" >/dev/null
ansible-galaxy collection install --offline --no-deps "$work"/*.tar.gz >/dev/null
cd "$work/ansible_collections/gpuops/fleet"

set --
for test in compile empty-init ignores line-endings no-assert no-get-exception no-illegal-filenames no-smart-quotes \
    replace-urlopen shebang symlinks use-argspec-type-path use-compat-six; do
    set -- "$@" --test "$test"
done
ansible-test sanity --local --python "$(python -c 'import sys; print(*sys.version_info[:2], sep=".")')" "$@"

tools=$(python -c 'import ansible_test; print(*ansible_test.__path__)')/_util/controller/sanity/validate-modules
PYTHONPATH="$work" python "$tools/validate.py" --arg-spec --collection ansible_collections/gpuops/fleet \
    --collection-version "$(python -c 'import json; print(json.load(open("MANIFEST.json"))["collection_info"]["version"])')" \
    plugins/modules/*.py
