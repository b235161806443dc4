# Builds a tag's packages as artifacts. It publishes nothing. Only the Linux steps have been run, by hand.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, extent: all }
          - { os: macos-latest, extent: own }
          - { os: windows-latest, extent: own }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install stable --profile minimal --target wasm32-unknown-unknown
      - run: scripts/release dist ${{ matrix.extent }}
        env:
          PYTHON: python
      - name: Link a shader with the archive and with the wheel
        run: |
          mkdir unpacked
          tar -xf dist/*.tar.gz -C unpacked --strip-components 1
          unpacked/bin/spirv-group link examples/softmax.wgsl -o softmax.spv
          python -m pip install dist/*.whl
          python -m spirv_group check softmax.spv
      - uses: actions/upload-artifact@v4
        with:
          name: spirv-group-${{ matrix.os }}
          path: dist
