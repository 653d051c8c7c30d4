"""Traps in Ansible's keywords that its linter does not see."""

import pytest

from lab.machine import CHECKOUT


@pytest.mark.parametrize("role", sorted((CHECKOUT / "roles").iterdir()), ids=lambda role: role.name)
def test_a_role_that_ends_early_imports_no_other(role):
    """`end_role` skips only as far as the end of the imported one."""
    tasks = "".join(path.read_text() for path in role.glob("tasks/*.yml"))
    assert not ("meta: end_role" in tasks and "import_role" in tasks)
