# Publishes the npm package and the built commands for a tag such as v1.2.3. See docs/hosting.md.
# Started by hand, it builds and tests them but publishes nothing.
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

jobs:
  package:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag, the crates and the package have one version
        run: |
          version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
          test "$(jq -r .version crates/wasm/js/package.json)" = "$version"
          test "$GITHUB_EVENT_NAME" != push || test "$GITHUB_REF_NAME" = "v$version"
      - uses: mamba-org/setup-micromamba@v2
      - run: ./x site
      - run: ./x test-node
      - run: ./x test-package
      - run: ./x test-mkdocs
      - name: Point the package and its README at this repository, and pack it
        working-directory: dist/pkg
        run: |
          repository=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY
          npm pkg set repository.type=git "repository.url=git+$repository.git"
          sed -i -E "s|\]\(([a-z-]+\.md)|]($repository/blob/$GITHUB_SHA/docs/\1|g" README.md
          # shellcheck disable=SC2016
          sed -i '/not on npm yet/,/^$/c Install it with `npm install lagline`. Vite bundles it without configuration.\n' README.md
          npm pack --pack-destination "$RUNNER_TEMP"
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: ${{ runner.temp }}/lagline-*.tgz
          if-no-files-found: error

  command:
    strategy:
      matrix:
        include:
          # An older Ubuntu, so that the command runs with an older glibc.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      # Some text files are compiled in, and must not get Windows line endings.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Build with the project's Rust
        run: |
          rust=$(sed -n 's/^ *- rust=//p' environment.yml)
          rustup toolchain install "$rust" --profile minimal --target "$TARGET" --no-self-update
          cargo "+$rust" install --locked --path crates/cli --target "$TARGET" --root built
      - name: Run a pipeline
        run: built/bin/lagline run --format csv tests/package/app/pipeline.sql | tail -n 1 | grep '^42\.50'
      - name: Pack it
        working-directory: built/bin
        run: |
          cp ../../LICENSE .
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "../lagline-$TARGET.zip" lagline.exe LICENSE
          else
            tar -czf "../lagline-$TARGET.tar.gz" lagline LICENSE
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: built/lagline-*
          if-no-files-found: error

  # Two jobs, so that if one fails it can be run again alone.
  github:
    if: github.event_name == 'push'
    needs: [package, command]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum lagline-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" lagline-* SHA256SUMS \
            --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes

  npm:
    if: github.event_name == 'push'
    needs: [package, command]
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: package
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NODE_AUTH_TOKEN"
          npm publish ./lagline-*.tgz --provenance --access public
