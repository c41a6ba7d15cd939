name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.os }}, Go ${{ matrix.go }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        go: ["1.24", "1.25", "1.26"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: ${{ matrix.go }}
          cache: false
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --no-self-update
      - name: Every test
        if: runner.os == 'Linux'
        run: cargo +stable test --locked --workspace
      - name: Files, commands, the network and limits
        run: cargo +stable test --locked --package gofence --test systems
