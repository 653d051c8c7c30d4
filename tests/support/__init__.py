"""What several tests share."""

from pathlib import Path

import pytest

PUBLIC_DATA = Path(__file__).resolve().parents[3] / "shared/data"
needs_public_data = pytest.mark.skipif(
    not PUBLIC_DATA.is_dir(), reason="the public captures are not beside the checkout"
)
