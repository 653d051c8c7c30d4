import pytest
import yaml

from ansible_collections.gpuops.fleet.plugins.plugin_utils._settings import SPEC, parse_settings
from lab.machine import CHECKOUT
from support import findings_page
from support.manual import blocks


def test_the_page_of_findings_is_the_catalogue():
    assert (CHECKOUT / "docs/findings.md").read_text() == findings_page.render(), findings_page.COMMAND


def test_every_variable_is_documented():
    manual = "".join(page.read_text() for page in CHECKOUT.glob("docs/*.md"))
    assert [name for name in SPEC if name not in manual] == []


@pytest.mark.parametrize(
    "text", [text for page in sorted(CHECKOUT.glob("docs/*.md")) for text in blocks(page, "yaml") if text[0] != "-"]
)
def test_the_manuals_settings_are_accepted(text):
    given = yaml.safe_load(text)
    settings = parse_settings(given, {})
    assert {name: settings[name.removeprefix("gpuops_")] for name in given} == given
