# A GitHub Actions workflow that checks a project's kernels on the emulator and on Oclgrind.
# Copy it to .github/workflows/, and set the repository variable VC4CC_URL to where you clone vc4cc from.
name: kernels
on: [push, pull_request]

jobs:
  check:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      VC4CC_URL: ${{ vars.VC4CC_URL }}
    steps:
      - name: Install vc4cc
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git make oclgrind pocl-opencl-icd
          git clone --depth 1 "${VC4CC_URL:?set this repository variable}" /tmp/vc4cc
          make -C /tmp/vc4cc packages
          make -C /tmp/vc4cc -j"$(nproc)" install
      - uses: actions/checkout@v4
      - name: Check the kernels
        run: vc4cc check cases.json --junit kernels.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: kernel-results
          path: kernels.xml
