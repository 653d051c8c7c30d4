"""The code blocks of the manual, so that tests run what it says."""

import re

from lab.machine import CHECKOUT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.DOTALL | re.MULTILINE)


def commands(page, containing):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if containing in line]
