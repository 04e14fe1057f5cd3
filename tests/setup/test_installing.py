"""Each way to install, in a fresh environment, runs `start` from outside the checkout."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.office import private_profile
from tests.support import ROOT, unavailable

pytestmark = pytest.mark.calc


@pytest.fixture(scope="module")
def uv():
    """The program itself, and not a wrapper that needs the real home folder."""
    if not shutil.which("uv"):
        unavailable("uv is not installed")
    return output("uv", "run", "--no-project", "python", "-c", "import os; print(os.environ['UV'])").strip()


@pytest.fixture
def user(tmp_path, uv):
    """A user with an awkward name and no display. The package cache is shared, to keep this quick."""
    folder = tmp_path / "José O'Neil 漢字"
    dropped = (
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "PYTHONPATH",
        "VIRTUAL_ENV",
        "DATASMART_XL_HOME",
        "XDG_DATA_HOME",
    )
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    environment |= private_profile(folder) | {
        "HOME": str(folder),
        "PATH": os.pathsep.join([str(Path(sys.executable).resolve().parent), os.environ["PATH"]]),
        "UV_CACHE_DIR": output(uv, "cache", "dir").strip(),
        "UV_NO_CACHE": "0",
        # The tour is small, and compiling its kernels in each environment would take most of the time.
        "NUMBA_DISABLE_JIT": "1",
    }
    return folder, environment


def output(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=600, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def shows_the_tour(text):
    return (
        "DataSmart is installed in LibreOffice Calc" in text and "=HOLTWINTERS(" in text and "#" not in text
    )


def test_a_wheel_and_a_git_address(user, uv):
    folder, environment = user

    def run(*command):
        return output(*command, cwd=folder, env=environment)

    python, command = folder / "env/bin/python", folder / "env/bin/datasmart-xl"
    run(uv, "build", "--wheel", "--out-dir", folder, ROOT)
    run(uv, "venv", "--python", sys.executable, folder / "env")
    run(uv, "pip", "install", "--python", python, *folder.glob("*.whl"))
    assert shows_the_tour(run(command, "start"))

    run(uv, "pip", "uninstall", "--python", python, "datasmart-xl")
    assert not command.exists()
    # pip keeps the libraries that the wheel brought.
    output(sys.executable, "-m", "pip", "--python", python, "install", f"git+{ROOT.as_uri()}", cwd=folder)
    assert shows_the_tour(run(command, "start"))


def test_the_script_installs_the_lock_repairs_it_and_uninstall_removes_it_all(user, uv, tmp_path):
    folder, environment = user
    # In place of the download, `curl` hands over this machine's uv, packed as its makers pack it.
    with tarfile.open(tmp_path / "uv.tar.gz", "w:gz", compresslevel=0, dereference=True) as archive:
        archive.add(uv, "uv-release/uv")
    curl = tmp_path / "curl"
    curl.write_text(
        f'#!/bin/sh\nwhile [ "$1" != --output ]; do shift; done\nmv "{tmp_path}/uv.tar.gz" "$2"\n'
    )
    curl.chmod(0o755)
    # This user has no python3 with pip, which the script would prefer.
    (tmp_path / "python3").symlink_to(shutil.which("false"))
    environment["PATH"] = f"{tmp_path}{os.pathsep}{environment['PATH']}"

    def run(*command):
        return output(*command, cwd=folder, env=environment)

    launcher, ours = folder / ".local/bin/datasmart-xl", folder / ".local/share/DataSmartXL"
    assert shows_the_tour(run("sh", ROOT / "installer/install.sh"))
    installed = run(uv, "pip", "freeze", "--python", ours / "runtime/env/bin/python").splitlines()
    locked = {line.split()[0] for line in (ROOT / "requirements.lock").read_text().splitlines()}
    assert [line.split()[0] for line in installed if line not in locked] == ["datasmart-xl"]
    # As a virus scanner does, take one library's code and leave its record.
    shutil.rmtree(next(ours.glob("runtime/env/lib/*/site-packages/highspy")))
    assert shows_the_tour(run("sh", ROOT / "installer/install.sh"))
    assert (ours / "runtime/env").is_dir() and "FAILED" not in run(launcher, "doctor")
    run(launcher, "uninstall")
    assert not ours.exists() and not launcher.is_symlink() and not list(folder.rglob("functions.idl"))
