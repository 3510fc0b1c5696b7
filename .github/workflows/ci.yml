name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # Debian 12 fixes the versions of the compiler and the linters. Building and running the image
    # takes root, with the right to mount.
    container:
      image: debian:bookworm
      options: --privileged --init
    steps:
      - name: Install Git
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git
          git config --system safe.directory '*'
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # The stage `released` builds an earlier commit.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: scripts/test --all
