# Shared by the scripts that install the tools of the test suites.
PATH="$PWD/.tools/bin:$PATH"

has() {
  command -v "$1" >/dev/null
}

install_system_package() {
  if ! has apt-get; then
    echo "$1 is missing. Install it with your system's package manager." >&2
    exit 1
  fi
  echo "Installing $1…" >&2
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$1" >/dev/null
}

install_from_conda() {
  for conda in micromamba mamba conda; do
    has "$conda" || continue
    echo "Installing $1 from conda-forge…" >&2
    verb=$([ -d .tools/conda-meta ] && echo install || echo create)
    "$conda" "$verb" --yes --quiet --prefix "$PWD/.tools" --override-channels --channel conda-forge "$1"
    return
  done
  echo "$1 is missing. Put it on PATH, or install micromamba so that it can be taken from conda-forge." >&2
  exit 1
}
