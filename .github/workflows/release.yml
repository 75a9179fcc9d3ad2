name: Release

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
          # The oldest Ubuntu that Qt's wheels run on, since the app needs the C library that it was built with.
          - { system: ubuntu-22.04, program: dist/casework/casework }
          - { system: windows-2022, program: dist/casework/casework.exe }
          - { system: macos-15, program: dist/Casework.app/Contents/MacOS/casework }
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
      - name: Find Inno Setup
        if: runner.os == 'Windows'
        run: |
          command -v iscc || choco install innosetup --yes --no-progress
          echo 'C:\Program Files (x86)\Inno Setup 6' >>"$GITHUB_PATH"
      - name: Build
        run: python packaging/bootstrap.py build
      - name: Run the built command line
        env:
          CASEWORK_HOME: ${{ runner.temp }}/home
          PROGRAM: ${{ matrix.program }}
        run: |
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            [ "$("$PROGRAM" --version | tr -d '\r')" = "casework ${GITHUB_REF_NAME#v}" ]
          fi
          "$PROGRAM" call trial logs__query '{"path": "README.md", "sql": "SELECT count(*) FROM log"}'
          "$PROGRAM" export trial --format pdf --output trial.pdf
          "$PROGRAM" doctor
      - name: Test the .deb and the archive
        if: runner.os == 'Linux'
        env:
          CASEWORK_TEST_PACKAGES: dist
        run: |
          sudo apt-get update
          sudo apt-get install --yes desktop-file-utils shared-mime-info xdotool xvfb
          .venv/bin/pytest -m packaged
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
    needs: build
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
