name: Test

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      # `npm test` fetches code-server with it. Chrome comes with the runner.
      - if: runner.os != 'Windows'
        uses: mamba-org/setup-micromamba@v2
      - run: npm test
      # Elsewhere these need Wine, which cannot show all that Windows does.
      - if: runner.os == 'Windows' && !cancelled()
        run: npm run test:windows
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-results-${{ matrix.os }}
          path: test-results

  packages:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: |
          version="v$(jq -r .version package.json)"
          if [ "$GITHUB_REF_NAME" != "$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json has $version."
            exit 1
          fi
      - run: npm run package
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            skillet-*.vsix
            skillet-*.tgz
          if-no-files-found: error
