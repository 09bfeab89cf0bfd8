# Tests and builds on every system. For a tag, it also drafts a release. It uploads to no registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  REPOSITORY_URL: ${{ github.server_url }}/${{ github.repository }}

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner:
          - ubuntu-24.04
          - ubuntu-24.04-arm
          - macos-15-intel
          - macos-15
          - windows-2025
          - windows-11-arm
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - name: Keep line ends as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v6
        with:
          node-version: "24"
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Compare the tag with the crate's version
        if: github.ref_type == 'tag'
        run: |
          version=$(cargo pkgid | sed 's/.*[#@]//')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::the tag is $GITHUB_REF_NAME, but Cargo.toml has $version"
            exit 1
          fi
      - run: cargo test --locked --no-fail-fast
      - run: python packaging/build target/packages --repository "$REPOSITORY_URL"
      - run: python packaging/smoke-test target/packages
      - name: Keep one system's copy of npm's launcher
        if: matrix.runner != 'ubuntu-24.04'
        run: rm target/packages/sessiondb-[0-9]*.tgz
      - uses: actions/upload-artifact@v7
        with:
          name: packages-${{ matrix.runner }}
          path: target/packages
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: packages-*
          path: packages
          merge-multiple: true
      - name: Write the Homebrew formula
        run: packaging/formula packages --repository "$REPOSITORY_URL" > packages/sessiondb.rb
      - name: Write the checksums
        working-directory: packages
        run: sha256sum sessiondb* | tee SHA256SUMS
      - name: Draft the release
        if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes \
            --title "sessions ${GITHUB_REF_NAME#v}" packages/*
