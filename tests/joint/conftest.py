import pytest

from reticent.joint import handshake, party


@pytest.fixture
def patient_meeting(monkeypatch):
    """A test's short timeout starts only once all have met, however slow a process is to start."""
    monkeypatch.setattr(
        party, "meet", lambda *given, **named: handshake.meet(*given, **named | {"timeout": 120})
    )
