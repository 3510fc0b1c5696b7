# What the scripts share. Sourcing it moves to the top of the source tree.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Debian's python3-* modules belong to this interpreter, which need not be the first on PATH.
export PYTHON=/usr/bin/python3

say() {
    printf '\n==> %s\n' "$*"
}

die() {
    printf '%s\n' "$@" >&2
    exit 1
}

# install_packages NAME...: installs those of the Debian packages that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Going on as if you had the likes of: $*" >&2
        return
    fi

    local name missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for name; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$name" 2>/dev/null) == installed* ]] ||
            missing+=("$name")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "As root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    say "Installing ${missing[*]}"
    [[ ${LAKESYNC_APT_UPDATED-} ]] || "${apt[@]}" update
    export LAKESYNC_APT_UPDATED=1
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# install_build_packages [NAME...]: what the service is built from, and these as well.
install_build_packages() {
    install_packages gcc libc6-dev make cmake pkg-config ca-certificates libcjson-dev \
        libcurl4-openssl-dev libmicrohttpd-dev libpq-dev libsqlite3-dev libssl-dev \
        libsnappy-dev libunistring-dev libzstd-dev zlib1g-dev "$@"
    pkg-config --atleast-version=7.85 libcurl || die \
        "lakesync needs libcurl 7.85 or newer. Found: $(pkg-config --modversion libcurl)" \
        "Use Debian 12, Ubuntu 24.04 or a later release, or the image: see docs/deploy.md."
}

# cache_folder KIND PACKAGE...: prints where this very set of packages is kept.
cache_folder() {
    echo "${XDG_CACHE_HOME:-$HOME/.cache}/lakesync/$1-$(sha256sum <<<"${*:2}" | cut -c 1-12)"
}

# use_conda_tools NAME=VERSION...: puts tools that Debian lacks on PATH, from a cached environment.
use_conda_tools() {
    local tools
    tools=$(cache_folder tools "$@")

    if [[ ! -e $tools/complete ]]; then
        command -v micromamba >/dev/null || die \
            "This check needs $*, which Debian lacks, and micromamba to install it." \
            "Put micromamba on PATH (one file: see Installation in the Mamba manual) and try again."
        say "Installing $* in $tools"
        rm -rf "$tools"
        micromamba create -q -y -p "$tools" --override-channels -c conda-forge "$@"
        touch "$tools/complete"
    fi
    PATH=$tools/bin:$PATH
}

# use_npm_packages NAME@VERSION...: lets node find the packages, and puts their commands on PATH.
use_npm_packages() {
    local packages
    packages=$(cache_folder npm "$@")

    if [[ ! -e $packages/complete ]]; then
        say "Installing $* in $packages"
        rm -rf "$packages"
        npm install --prefix "$packages" --ignore-scripts --no-audit --no-fund --loglevel=error "$@"
        touch "$packages/complete"
    fi
    export NODE_PATH=$packages/node_modules
    PATH=$NODE_PATH/.bin:$PATH
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    cmake -S . -B "$1" --log-level=WARNING "${@:2}" >/dev/null
}

# build FOLDER [CMAKE_OPTION...]
build() {
    configure "$@" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF
    cmake --build "$1" --parallel "$(nproc)"
}

# run_stages NAME...: calls each function stage_NAME, having checked that they all exist.
run_stages() {
    local stage began
    for stage; do
        declare -F "stage_$stage" >/dev/null || die "There is no stage '$stage'. Try $0 --help."
    done
    for stage; do
        say "$stage"
        began=$SECONDS
        "stage_$stage"
        echo "The stage $stage took $((SECONDS - began)) s."
    done
}

# Prints the comment at the head of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "scripts/${0##*/}"
}
