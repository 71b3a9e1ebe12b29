name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:12
      # The tests sample with perf events, mount small disks and reap orphans.
      options: --privileged --init
    steps:
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -qq --no-install-recommends ca-certificates git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build, test and lint
        run: .ci/run
      - name: Check the packages, and a build from a clone
        run: GPUTAP_SLOW_TESTS=1 python3 -m pytest -rs tests/e2e/test_install.py
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/packages
