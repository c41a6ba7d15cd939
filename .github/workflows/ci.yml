name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Every linter and test is a step of .ci/run, so add new ones there.
  linux:
    name: .ci/run
    runs-on: ubuntu-latest
    timeout-minutes: 180
    container:
      image: rust:1-bookworm
      # The tests make network namespaces and seccomp filters of their own, and leave orphans to reap.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          # cargo install --git cannot read a shallow clone.
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Own the checkout, as git demands
        run: chown -R root:root .
      - run: .ci/run

  systems:
    name: ${{ matrix.os }}, Go ${{ matrix.go }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
        go: ["1.24", "1.25", "1.26", "1.27"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: ${{ matrix.go }}
          cache: false
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --no-self-update
      - name: Files, commands, the network and limits
        run: cargo +stable test --locked --package gofence --test systems
