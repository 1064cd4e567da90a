# shellcheck shell=bash
# Functions shared by the scripts in tools/. Sourcing this moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
root=$(pwd -P)
cd "$root" || exit # CMake and ccache must agree on the path, so resolve symbolic links.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/penstock
cores=$(nproc)

# With relative paths in its keys, ccache also serves a clone in another folder.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

say() { printf '== %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "sudo is not installed; run this as root, then try again: $*"
  fi
}

# install_packages PACKAGE...: installs the missing ones, and needs no privileges if there are none.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "no apt-get here; assuming that the equivalents of these are installed: $*"
    return
  fi
  local installed package missing=()
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n')
  for package; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  # One unreachable third-party source fails the update, yet need not fail the install.
  as_root "${apt[@]}" update >&2 || say "apt-get update failed; using the lists at hand"
  local install=(as_root "${apt[@]}" install --yes --no-install-recommends "${missing[@]}")
  [[ " ${missing[*]} " != *" postgresql "* ]] || install=(without_postgres_cluster "${install[@]}")
  "${install[@]}" >&2
}

# without_postgres_cluster COMMAND...: keeps an install from creating and starting a system server.
without_postgres_cluster() {
  local setting=/etc/postgresql-common/createcluster.d/penstock.conf status=0
  as_root mkdir -p "${setting%/*}"
  as_root tee "$setting" >/dev/null <<<"create_main_cluster = false"
  "$@" || status=$?
  as_root rm "$setting"
  return "$status"
}

# install_list NAME: installs the packages in tools/setup/NAME.packages.
install_list() {
  local packages
  packages=$(grep -v '^#' "tools/setup/$1.packages")
  # shellcheck disable=SC2086 # One word is one package.
  install_packages $packages
}

# use_venv NAME: puts first on PATH a Python that has tools/setup/NAME.requirements.
use_venv() {
  local requirements=tools/setup/$1.requirements venv=$cache/venv/$1 python=/usr/bin/python3 wanted
  install_packages python3 python3-venv ca-certificates
  [[ -x $python ]] || python=python3
  wanted=$("$python" --version && cat "$requirements")
  mkdir -p "$cache/venv"
  (
    flock 9
    # The stamp is written last, so an interrupted install starts again.
    if [[ ! -f $venv/stamp || $(<"$venv/stamp") != "$wanted" ]]; then
      say "installing $requirements into $venv"
      "$python" -m venv --clear "$venv"
      "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2
      printf '%s\n' "$wanted" >"$venv/stamp"
    fi
  ) 9>"$venv.lock"
  PATH=$venv/bin:$PATH
}

# configure FOLDER [CMAKE_OPTION...]: runs CMake once for these options; Ninja reruns it on edits.
configure() {
  local folder=$1 stamp=$1/configure-options
  shift
  if [[ ! -f $folder/build.ninja || ! -f $stamp || $(<"$stamp") != "$*" ]]; then
    cmake -S . -B "$folder" -G Ninja "$@"
    printf '%s\n' "$*" >"$stamp"
  fi
}

# compile FOLDER TARGET...
compile() {
  flock "$1" cmake --build "$1" --parallel "$cores" --target "${@:2}"
}
