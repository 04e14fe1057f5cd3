"""The settings of Office and Defender that keep Excel from running the add-in. They are only ever read."""

import ntpath
import re
from pathlib import PurePath, PureWindowsPath

from datasmart_xl.hosts.checks import Check
from datasmart_xl.hosts.excel import winregistry

# Every Office since 2016 is 16.0. Cloud policy overrules group policy, and both overrule the user.
_POLICIES = (r"Software\Policies\Microsoft\Cloud\Office\16.0", r"Software\Policies\Microsoft\Office\16.0")
_USER = r"Software\Microsoft\Office\16.0"
_SECURITY = r"Excel\Security"
_LOCATIONS = r"Excel\Security\Trusted Locations"
_SHARED_LOCATIONS = r"Common\Security\Trusted Locations"
_POLICY_LOCATIONS = 20
_DEFENDER_POLICY = r"Software\Policies\Microsoft\Windows Defender"
_DEFENDER_LOCAL = r"Software\Microsoft\Windows Defender"
_SURFACE_RULES = r"Windows Defender Exploit Guard\ASR\Rules"
_RULES_THAT_STOP_US = {
    "D4F940AB-401B-4EFC-AADC-AD5F3C50688A": "Office may not start other programs",
    "92E97FA1-2EDF-4476-BDD6-9DD0B4DDDC7B": "macros may not call Windows",
}
_BLOCK, _WARN = "1", "6"


def checks(addin: PurePath) -> list[Check]:
    blocks = "; ".join(_blocks(PureWindowsPath(addin).parent))
    rules = "; ".join(
        f"{meaning}, by rule {rule}"
        for rule, meaning in _RULES_THAT_STOP_US.items()
        if _defender_mode(rule) in (_BLOCK, _WARN)
    )
    # Each entry is binary, with the file's path inside it.
    entries = winregistry.values(rf"{_USER}\Excel\Resiliency\DisabledItems")
    name = addin.name.lower().encode("utf-16-le")
    return [
        Check(
            "Excel's Trust Center allows the add-in",
            not blocks,
            blocks,
            "Change that under File > Options > Trust Center > Trust Center Settings, or ask your "
            "administrator.",
        ),
        Check(
            "Excel has not disabled the add-in after a crash",
            not any(isinstance(entry, bytes) and name in entry.lower() for entry in entries),
            fix="Under File > Options > Add-ins, pick Disabled Items beside Manage, press Go and enable it.",
        ),
        Check(
            "Microsoft Defender allows the add-in",
            not rules,
            rules,
            "Ask your administrator to exempt the add-in and its Python from these attack surface reduction "
            "rules. If formulas already work, that has been done.",
        ),
    ]


def _defender_mode(rule: str) -> str:
    """Group policy overrules Intune, which keeps all rules in one text, and both overrule the machine."""
    managed = winregistry.read_anywhere(rf"{_DEFENDER_POLICY}\Policy Manager", "ASRRules").upper()
    modes = (
        winregistry.read_anywhere(rf"{_DEFENDER_POLICY}\{_SURFACE_RULES}", rule),
        *re.findall(rf"{rule}\}}?=(\d)", managed),
        winregistry.read_anywhere(rf"{_DEFENDER_LOCAL}\{_SURFACE_RULES}", rule),
    )
    return next(filter(None, modes), "")


def _blocks(folder: PureWindowsPath) -> list[str]:
    found = {
        "VBA is switched off": _setting("Common", "VBAOff") == "1",
        "all add-ins are switched off": _setting(_SECURITY, "DisableAllAddins") == "1",
        "add-ins must be signed": _setting(_SECURITY, "RequireAddinSig") == "1",
        "trusted locations are switched off": _setting(_LOCATIONS, "AllLocationsDisabled") == "1",
        f"only the administrator's locations are trusted, and {folder} is not one": (
            _setting(_SHARED_LOCATIONS, "Allow User Locations") == "0" and not _trusted_by_policy(folder)
        ),
        f"{folder} is on the network, where no location is trusted": (
            folder.drive.startswith("\\\\") and _setting(_LOCATIONS, "AllowNetworkLocations") != "1"
        ),
    }
    return [meaning for meaning, is_so in found.items() if is_so]


def _setting(key: str, name: str) -> str:
    stored = (winregistry.read_anywhere(rf"{root}\{key}", name) for root in (*_POLICIES, _USER))
    return next(filter(None, stored), "")


def _trusted_by_policy(folder: PureWindowsPath) -> bool:
    keys = (
        rf"{root}\{holder}\Location{number}"
        for root in _POLICIES
        for holder in (_LOCATIONS, rf"{_SHARED_LOCATIONS}\All Applications")
        for number in range(1, _POLICY_LOCATIONS + 1)
    )
    for key in keys:
        place = PureWindowsPath(ntpath.expandvars(winregistry.read(key, "Path")))
        if place == folder or (place in folder.parents and winregistry.read(key, "AllowSubfolders") == "1"):
            return True
    return False
