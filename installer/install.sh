#!/bin/sh
# Installs DataSmart XL for this user on macOS or Linux. It needs no Python and no administrator.
# Everything goes into one folder, which DATASMART_XL_HOME can move. Running it again updates or repairs it.
# To remove it all: datasmart-xl uninstall
set -eu

uv_version=0.14.0
project=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)

if [ "$(uname -s)" = Darwin ]; then
    usual_home="$HOME/Library/Application Support/DataSmartXL"
    system=apple-darwin
else
    usual_home="${XDG_DATA_HOME:-$HOME/.local/share}/DataSmartXL"
    system=unknown-linux-gnu
fi
runtime="${DATASMART_XL_HOME:-$usual_home}/runtime"

fail() {
    printf '%s\n' "DataSmart XL was not installed: $1 It is safe to run this again." >&2
    exit 1
}

has_pip() {
    # Without the developer tools, a Mac's python3 only offers to install them.
    if [ "$(command -v python3)" = /usr/bin/python3 ] && [ "$system" = apple-darwin ]; then
        xcode-select -p >/dev/null 2>&1 || return 1
    fi
    python3 -m pip --version >/dev/null 2>&1
}

# This way works on a network that reaches only a package index.
uv_from_index() {
    has_pip &&
        python3 -m pip install --quiet --no-cache-dir --upgrade --only-binary uv \
            --target "$runtime/uv-package" "uv==$uv_version" &&
        mv "$runtime/uv-package/bin/uv" "$runtime/uv"
}

uv_from_its_makers() {
    address="https://github.com/astral-sh/uv/releases/download/$uv_version/uv-$(uname -m | sed s/arm64/aarch64/)-$system.tar.gz"
    if command -v curl >/dev/null; then
        curl --fail --location --silent --show-error --output "$runtime/uv.tar.gz" "$address"
    else
        wget --quiet --output-document "$runtime/uv.tar.gz" "$address"
    fi || fail "$address could not be fetched."
    tar -xzf "$runtime/uv.tar.gz" -C "$runtime" --strip-components 1
    rm "$runtime/uv.tar.gz"
}

[ -f "$project/pyproject.toml" ] || fail "unpack the whole download, then run installer/install.sh from there."
mkdir -p "$runtime" || fail "$runtime could not be made."
runtime=$(CDPATH='' cd -- "$runtime" && pwd)
python="$runtime/env/bin/python"

export UV_PYTHON_INSTALL_DIR="$runtime/python" UV_NO_CACHE="${UV_NO_CACHE:-1}"
# A company's proxy signs with a certificate that only the system knows.
export UV_SYSTEM_CERTS=1

# uv does not read pip's settings, which name a company's mirror.
if has_pip && index=${PIP_INDEX_URL:-$(python3 -m pip config get global.index-url 2>/dev/null)}; then
    export UV_DEFAULT_INDEX="${UV_DEFAULT_INDEX:-$index}"
fi

if ! "$runtime/uv" --version >/dev/null 2>&1; then
    echo "Fetching uv, which sets up Python..."
    uv_from_index || uv_from_its_makers
fi
# An environment in which DataSmart does not load is made anew.
loads='from datasmart_xl.setup.compiling import library_check; raise SystemExit(not library_check().passed)'
if ! "$python" -I -c "$loads" >/dev/null 2>&1; then
    "$runtime/uv" venv --quiet --no-project --clear --python '>=3.11,<3.14' "$runtime/env" ||
        fail "Python could not be set up."
fi

echo "Installing DataSmart XL..."
# uv splits the path of a constraints file at its spaces, so it is given from the project's folder.
(cd "$project" && "$runtime/uv" pip install --quiet --python "$python" --constraints requirements.lock \
    --only-binary :all: --no-binary datasmart-xl --reinstall-package datasmart-xl .) ||
    fail "the lines above say why."

launcher="$HOME/.local/bin/datasmart-xl"
if [ -L "$launcher" ] || [ ! -e "$launcher" ]; then
    mkdir -p "$HOME/.local/bin"
    ln -sf "$runtime/env/bin/datasmart-xl" "$launcher"
    printf '%s\n' "The command line is $launcher"
fi

exec "$python" -I -m datasmart_xl start
