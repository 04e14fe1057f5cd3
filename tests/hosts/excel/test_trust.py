"""What doctor makes of Office's settings. test_windows.py reads them from a registry."""

from pathlib import PureWindowsPath

import pytest

from datasmart_xl.hosts.excel import trust, winregistry
from tests.hosts.excel.simulator import ADDIN_PATH

USER = r"Software\Microsoft\Office\16.0"
POLICY = r"Software\Policies\Microsoft\Office\16.0"
CLOUD = r"Software\Policies\Microsoft\Cloud\Office\16.0"
SIGNED = r"\Excel\Security\RequireAddinSig"
OWN = r"\Excel\Security\Trusted Locations"
SHARED = r"\Common\Security\Trusted Locations"
POLICY_ONLY = {POLICY + SHARED + r"\allow user locations": "0"}
ABOVE = {CLOUD + SHARED + r"\All Applications\Location20\Path": r"%APPDATA%\Microsoft"}
CHILDREN, WIN32 = "d4f940ab-401b-4efc-aadc-ad5f3c50688a", "92e97fa1-2edf-4476-bdd6-9dd0b4dddc7b"
RULES = "Software\\Policies\\Microsoft\\Windows Defender\\Windows Defender Exploit Guard\\ASR\\Rules\\"
INTUNE = r"Software\Policies\Microsoft\Windows Defender\Policy Manager\ASRRules"
ON_NETWORK = r"\\files\home\Ana\Microsoft\Excel\XLSTART\DataSmart.xlam"


@pytest.fixture
def trouble(monkeypatch):
    def found(settings, path=ADDIN_PATH):
        stored = {key.lower(): value for key, value in settings.items()}
        for reader in ("read", "read_anywhere"):
            monkeypatch.setattr(
                winregistry, reader, lambda key, name: stored.get(rf"{key}\{name}".lower(), "")
            )
        checks = trust.checks(PureWindowsPath(path))
        assert all(check.passed == (not check.detail) for check in checks)
        return "".join(check.detail for check in checks)

    monkeypatch.setattr(winregistry, "values", lambda key: [])
    monkeypatch.setenv("APPDATA", r"C:\Users\Ana\AppData\Roaming")
    return found


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({POLICY + r"\Common\vbaoff": "1"}, "VBA is switched off"),
        ({USER + r"\Excel\Security\DisableAllAddins": "1"}, "all add-ins"),
        ({CLOUD + SIGNED: "1", POLICY + SIGNED: "0"}, "signed"),
        ({POLICY + OWN + r"\alllocationsdisabled": "1"}, "locations are switched off"),
        ({RULES + CHILDREN: "1"}, "start other programs"),
        ({RULES.replace("Policies\\", "") + WIN32: "6"}, "call Windows"),
        ({INTUNE: f"{CHILDREN}=2|{WIN32}=1"}, "call Windows"),
        (POLICY_ONLY, "XLSTART is not one"),
        (POLICY_ONLY | ABOVE, "XLSTART is not one"),
    ],
)
def test_a_setting_that_blocks_the_addin_is_named(trouble, settings, words):
    assert words in trouble(settings)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {RULES + CHILDREN: "2", INTUNE: f"{CHILDREN}=1|{WIN32}=0"},
        {POLICY + SIGNED: "0", USER + SIGNED: "1"},
        POLICY_ONLY | {POLICY + OWN + r"\Location3\Path": "%APPDATA%\\microsoft\\excel\\xlstart\\"},
        POLICY_ONLY | ABOVE | {CLOUD + SHARED + r"\All Applications\Location20\AllowSubfolders": "1"},
    ],
)
def test_what_a_policy_allows_passes(trouble, settings):
    assert trouble(settings) == ""


def test_a_profile_on_the_network_needs_network_locations(trouble):
    assert "on the network" in trouble({}, ON_NETWORK)
    assert trouble({USER + OWN + r"\AllowNetworkLocations": "1"}, ON_NETWORK) == ""
