# Copy this to .github/workflows/models.yml, in a repository whose root holds ireego.yaml.
name: models

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  IREEGO_RELEASE: v0.1.0

jobs:
  check:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        target: [cortex-m4f, cortex-m0plus]
    env:
      IREEGO_TARGET: ${{ matrix.target }}
      IREEGO_OFFLINE: "true"
    steps:
      - uses: actions/checkout@v5

      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false

      - name: Restore ireego and its toolchain
        id: toolchain
        uses: actions/cache@v4
        with:
          path: |
            ~/go/bin/ireego
            ~/.cache/ireego/tools
          key: ireego-${{ env.IREEGO_RELEASE }}-ubuntu-24.04

      - name: Install ireego
        if: steps.toolchain.outputs.cache-hit != 'true'
        run: go install "github.com/ireego/ireego/cmd/ireego@$IREEGO_RELEASE"

      - name: Install the cross compiler and the emulator
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm

      - name: Install the IREE compiler
        run: ireego setup --offline=false

      - name: Generated files are current
        run: ireego compile --check

      - name: Test vectors pass
        if: ${{ !cancelled() }}
        run: ireego run --junit results/run.xml

      - name: Budgets hold
        if: ${{ !cancelled() }}
        run: ireego profile --junit results/budgets.xml

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.target }}
          path: results
