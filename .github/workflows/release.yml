name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, windows-2022, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Run the quick tests
        run: python packaging/bootstrap.py test
      - name: Run the slow tests of what differs between systems
        run: python packaging/bootstrap.py test -m "wine and slow"
      - name: Check that every listed computer has wheels
        if: runner.os == 'Linux'
        run: .venv/bin/python packaging/check_wheels.py

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu that Qt's wheels run on, since the app needs the C library that it was built with.
          - { system: ubuntu-22.04, program: dist/casework/casework }
          - { system: windows-2022, program: dist/casework/casework.exe }
          - { system: macos-15, program: dist/Casework.app/Contents/MacOS/casework }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Find Inno Setup
        if: runner.os == 'Windows'
        run: |
          command -v iscc || choco install innosetup --yes --no-progress
          echo 'C:\Program Files (x86)\Inno Setup 6' >>"$GITHUB_PATH"
      - name: Build
        run: python packaging/bootstrap.py build
      - name: Compare the version with the tag
        if: github.ref_type == 'tag'
        env:
          PROGRAM: ${{ matrix.program }}
        run: |
          [ "$("$PROGRAM" --version | tr -d '\r')" = "casework ${GITHUB_REF_NAME#v}" ]
      - name: Install the tools that test the .deb
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes desktop-file-utils shared-mime-info xdotool xvfb
      - name: Test the packaged app
        env:
          CASEWORK_TEST_PACKAGES: dist
        run: python packaging/bootstrap.py test -m packaged --numprocesses 0
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          if-no-files-found: error
          path: |
            dist/*.deb
            dist/*.tar.gz
            dist/*-setup.exe
            dist/*.dmg

  publish:
    if: github.ref_type == 'tag'
    needs: [test, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum casework* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes casework* SHA256SUMS
