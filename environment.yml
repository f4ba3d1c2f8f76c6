# The toolchain that ./x installs into the user's cache folder when the machine lacks it.
channels:
  - conda-forge
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - trunk=0.21.14
  - wasm-pack=0.14.0
  - binaryen=121
