name: CI
on:
  push:
    branches: [main]
  pull_request:
  # A release runs the same checks.
  workflow_call:

permissions:
  contents: read

# A push to a pull request ends its earlier run. Every other run has a group to itself.
concurrency:
  group: ci-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  test:
    name: Node.js ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: [22, 24]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
          package-manager-cache: false
      # Only puts micromamba on the PATH. The tests install their own control plane with it.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      # The traffic tests make a network namespace without root, which Ubuntu's AppArmor forbids by default.
      - name: Allow unprivileged namespaces
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          unshare --map-root-user --net true
      - run: .ci/run

  # Not part of .ci/run: a new advisory fails it with no change to the code.
  audit:
    name: Audit of the bundled packages
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm ci --ignore-scripts
      - run: npm run audit
