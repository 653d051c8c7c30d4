from ansible_collections.gpuops.fleet.plugins.plugin_utils._settings import SPEC
from lab.machine import CHECKOUT
from support import findings_page


def test_the_page_of_findings_is_the_catalogue():
    assert (CHECKOUT / "docs/findings.md").read_text() == findings_page.render(), findings_page.COMMAND


def test_every_variable_is_documented():
    manual = "".join(page.read_text() for page in CHECKOUT.glob("docs/*.md"))
    assert [name for name in SPEC if name not in manual] == []
