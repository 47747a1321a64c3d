# Replays, audits and reports this workspace on every change. It needs no key and calls no model.
name: check
on: [push, pull_request]
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install deep20-harness
        env:
          # What pip should install: git+URL@COMMIT of your clone, or the path of a wheel.
          # Write it here, because a pull request from a fork gets no repository variables.
          HARNESS_PACKAGE: ""
        run: pip install "${HARNESS_PACKAGE:?Set it in check.yml, to a git URL or a wheel}"
      - run: harness check --http
      - name: Keep the report, also of a check that failed
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report/
          # A hidden file marks the folder as a report, which a later one may replace.
          include-hidden-files: true
