# shellcheck shell=bash
# Shared by the scripts in this folder.

root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${BCAST_BUILD:-$root/build}
cache=${BCAST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bcast}

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 2
}

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/engines.sh
source "$root/scripts/lib/engines.sh"
# shellcheck source=scripts/lib/build.sh
source "$root/scripts/lib/build.sh"
