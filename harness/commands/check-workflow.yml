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
          HARNESS_PACKAGE: ${{ vars.HARNESS_PACKAGE }}
        run: pip install "${HARNESS_PACKAGE:?Set this repository variable to a git URL or a wheel}"
      - run: harness check --http
      - name: Keep the report, also of a check that failed
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report/
