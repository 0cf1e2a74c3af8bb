# A GitHub Actions workflow: copy it to .github/workflows/. As written, it soaks the embedded server from a
# checkout of Sparring. For your own game, change the install step, the script's path and the scenario.
name: Nightly soak

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly-soak

jobs:
  soak:
    # Latency is comparable only on the same hardware, so prefer a machine of your own.
    runs-on: ubuntu-latest
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install .

      - name: Fetch earlier nights
        uses: actions/cache/restore@v4
        with:
          path: nights
          key: nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nights-

      - name: Soak
        run: sh examples/nightly/nightly.sh nights starter:soak -t 2h

      - name: Show the verdict
        id: tonight
        if: always()
        run: |
          folder="nights/$(cat nights/tonight)"
          echo "folder=$folder" >> "$GITHUB_OUTPUT"
          # A run that was killed has no summary yet.
          [ -f "$folder/summary.md" ] || sparring report "$folder" || true
          cat "$folder/summary.md" >> "$GITHUB_STEP_SUMMARY"

      - name: Publish the report and the trend
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: soak-report
          path: |
            ${{ steps.tonight.outputs.folder }}
            nights/trend.*

      - name: Keep tonight for tomorrow
        if: always()
        uses: actions/cache/save@v4
        with:
          path: nights
          key: nights-${{ github.run_id }}-${{ github.run_attempt }}
