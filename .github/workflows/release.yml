name: Release

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once could both find the tag new.
concurrency: release-${{ github.ref }}

# On Windows this is Git's bash, which stops at the first failure.
defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    uses: ./.github/workflows/test.yml

  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, runner: ubuntu-24.04, triple: x86_64-unknown-linux-musl }
          - { target: linux-arm64, runner: ubuntu-24.04-arm, triple: aarch64-unknown-linux-musl }
          - { target: darwin-x64, runner: macos-15-intel, triple: x86_64-apple-darwin }
          - { target: darwin-arm64, runner: macos-15, triple: aarch64-apple-darwin }
          - { target: win32-x64, runner: windows-2025, triple: x86_64-pc-windows-msvc }
          - { target: win32-arm64, runner: windows-11-arm, triple: aarch64-pc-windows-msvc }
    name: package ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target ${{ matrix.triple }} --no-self-update
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: scripts/package --target ${{ matrix.target }}
      - run: scripts/smoke dist/*.vsix
      - uses: actions/upload-artifact@v7
        with:
          name: vsix-${{ matrix.target }}-${{ github.sha }}
          path: dist/
          if-no-files-found: error
          overwrite: true

  publish:
    needs: [test, package]
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          # With every tag.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: vsix-*
          path: artifacts
      - name: Gather the packages, and check them against their runners' checksums
        run: |
          mkdir dist
          mv artifacts/*/*.vsix dist
          cat artifacts/*/SHA256SUMS >dist/SHA256SUMS
          cd dist
          sha256sum --check --strict SHA256SUMS
      - name: Publish, if this version has no tag yet
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=$(jq -r .version extension/package.json)
          if git show-ref --quiet --verify "refs/tags/v$version"; then
            echo "::notice::v$version is already released. This run's packages are in its artifacts."
            exit
          fi
          awk -v version="$version" '/^## / { keep = ($2 == version); next } keep' CHANGELOG.md >notes.md
          if ! grep -q . notes.md; then
            echo "::error::CHANGELOG.md has no section for $version."
            exit 1
          fi
          gh release create "v$version" dist/* --target "$GITHUB_SHA" --title "Coding Harness $version" --notes-file notes.md
