#!/usr/bin/env bash
# Builds, tests and serves Lagline, and installs whatever that needs. See docs/development.md.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
source .ci/tools.sh

usage() {
  cat <<'END'
Usage: ./x COMMAND

  serve [--dev]          build the site and serve it on localhost (port: $PORT, or 8080)
  build                  the site in dist/, the package in dist/pkg/, and target/release/lagline
  test                   every check below, on the site as it ships
  bench [ARGS]           the site as it ships, beside other engines (docs/performance.md)
  fuzz [TARGET [SECS]]   cargo-fuzz on the readers of untrusted input (docs/fuzzing.md)

  engine [--dev]         build only the engine's part of dist/pkg/
  site [--dev]           build dist/, with dist/pkg/
  lint                   rustfmt, clippy, ESLint and tsc
  test-rust [ARGS]       cargo test
  test-wasm [ARGS]       the scenarios in headless Chrome
  test-node [ARGS]       the package in dist/pkg/, in Node
  test-package [ARGS]    the tarball of dist/pkg/, installed elsewhere, in Node, Vite and tsc
  test-install           cargo install --git, from a copy of this checkout
  test-browser [ARGS]    the site in dist/, with Playwright
  oracle [CASES [SEED]]  compare random pipelines with DuckDB
  oracle-tpch            compare the TPC-H queries with DuckDB
  oracle-dbt             have dbt parse the export of every example
  with COMMAND           run a command with the project's tools on PATH

--dev builds quickly; the result is large and slow.
END
}

target=${CARGO_TARGET_DIR:-target}

# Sets `dev` from the arguments of a command that takes only --dev.
read_dev() {
  case "$*" in
    "") dev=false ;;
    --dev) dev=true ;;
    *) die "expected --dev or nothing, not '$*'" ;;
  esac
}

gzipped() { echo "$(($(gzip -9 <"$1" | wc -c) / 1000)) KB gzipped"; }

generate_types() {
  mkdir -p target/types
  cargo run --quiet -p lagline-views --features typescript --example typescript >target/types/views.d.ts
}

# Builds the crate $1 into dist/pkg/ as $2.js and $2_bg.wasm.
build_module() {
  local crate=$1 name=$2 profile=wasm folder=wasm
  if $dev; then profile=dev folder=debug; fi
  cargo build -p "$crate" --target "$wasm_target" --profile "$profile"
  wasm-bindgen --target no-modules --no-typescript --out-name "$name" --out-dir "$glue" \
    "$target/$wasm_target/$folder/${crate//-/_}.wasm"
  # Inlining every function that has one caller makes frames so large that SQL within the limits
  # overflows V8's own stack. Ordered by name, like functions lie close enough for gzip to notice.
  $dev || wasm-opt -Os --one-caller-inline-max-function-size 20 --reorder-functions-by-name \
    --strip-debug --strip-producers --enable-bulk-memory --enable-nontrapping-float-to-int \
    "$glue/${name}_bg.wasm" -o "$glue/${name}_bg.wasm"
  cp "$glue/${name}_bg.wasm" dist/pkg/
  # The glue holds one instance in its variables. Inside a function, every call makes another.
  {
    echo 'export default function bindings() {'
    cat "$glue/$name.js"
    echo 'return wasm_bindgen; }'
  } >"dist/pkg/$name.js"
}

x_engine() {
  read_dev "$@"
  local glue=$target/glue
  mkdir -p dist/pkg
  say "Building the engine and the dbt compiler"
  build_module lagline-wasm engine
  build_module lagline-dbt-wasm jinja
  generate_types

  cp crates/wasm/js/{*.js,package.json} LICENSE dist/pkg/
  cp docs/javascript.md dist/pkg/README.md
  cp crates/wasm/js/widget.d.ts target/types/views.d.ts dist/pkg/
  tsc -p crates/wasm/js --noEmit false --emitDeclarationOnly --outDir "$glue"
  cp "$glue"/{lagline,load}.d.ts dist/pkg/
  say "The engine is $(gzipped dist/pkg/engine_bg.wasm)"
  say "The dbt compiler is $(gzipped dist/pkg/jinja_bg.wasm)"
  # Whatever changes a file of the site must give it a new version.
  [[ ! -f dist/index.html ]] || node web/offline/stamp.js dist
}

x_site() {
  read_dev "$@"
  say "Building the page"
  # Trunk empties dist/, so it goes first.
  if $dev; then trunk build; else trunk build --release --cargo-profile wasm; fi
  x_engine "$@"
  say "The components are $(gzipped dist/pkg/lagline-web_bg.wasm)"
}

x_serve() {
  x_site "$@"
  say "Serving the playground"
  exec esbuild --servedir=dist --serve="127.0.0.1:${PORT:-8080}" --watch=forever
}

x_build() {
  x_site
  say "Building the command"
  cargo build --release -p lagline
}

x_lint() {
  say "Linting"
  cargo fmt --all --check
  cargo clippy --workspace --all-targets --features lagline-views/typescript -- -D warnings
  cargo fmt --manifest-path fuzz/.package/Cargo.toml --check
  cargo clippy --manifest-path fuzz/.package/Cargo.toml --target-dir "$target" --locked -- -D warnings
  cargo clippy -p lagline-wasm -p lagline-dbt-wasm -p lagline-web --all-targets --target "$wasm_target" -- -D warnings
  eslint --max-warnings 0
  generate_types
  tsc -p crates/wasm/js
  tsc -p web/widget
  tsc -p web/offline
  tsc -p bench
  tsc
}

x_test-rust() {
  say "Testing natively"
  cargo test --workspace "$@"
}

x_test-wasm() {
  need_chrome
  say "Testing in headless Chrome"
  WASM_BINDGEN_TEST_TIMEOUT=900 wasm-pack test --headless --chrome --chromedriver "$CHROMEDRIVER" \
    --mode no-install crates/wasm "$@"
}

x_test-node() {
  [[ -d dist/pkg ]] || x_engine
  # One test compares the package with the command.
  cargo build --quiet --workspace --bin lagline
  say "Testing the package in Node"
  node --test "$@" crates/wasm/tests/node/*.test.js
}

x_test-package() {
  need_chrome
  [[ -f dist/pkg/widget.js ]] || x_site
  say "Testing the package as npm installs it"
  playwright test -c tests/package "$@"
}

x_test-install() {
  say "Testing cargo install"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  # The files as they are now, whether or not they are committed.
  local git=(git --git-dir "$scratch/lagline.git" --work-tree . -c user.name=x -c user.email=x@localhost)
  git init --quiet --bare "$scratch/lagline.git"
  "${git[@]}" add --all
  "${git[@]}" commit --quiet --no-verify --no-gpg-sign --message "A copy to install from"
  # Unoptimized and in the usual folder, so that the dependencies are built already.
  cargo install --git "file://$scratch/lagline.git" --locked --debug --root "$scratch" --target-dir "$target"
  local answer
  answer=$(cd "$scratch" && bin/lagline run --format csv - <"$OLDPWD/tests/package/app/pipeline.sql" | tail -n 1)
  [[ $answer == 42.50* ]] || die "the installed command answered '$answer', not 42.50"
}

x_test-browser() {
  need_chrome
  [[ -f dist/index.html ]] || x_site
  say "Testing the site in Chrome"
  playwright test -c tests/browser "$@"
}

x_test() {
  need_chrome
  x_lint
  x_test-rust
  x_test-install
  x_test-wasm
  x_site
  x_test-node
  x_test-package
  x_test-browser
  say "All checks passed"
}

x_bench() {
  need_chrome
  x_site
  [[ bench/node_modules/.package-lock.json -nt bench/package-lock.json ]] || npm ci --no-audit --prefix bench
  node bench/run.js "$@"
}

x_fuzz() { fuzz/run "$@"; }

# Pipes the cases that an example prints into a script that replays them in DuckDB.
compare_with_duckdb() {
  local example=$1 script=$2
  shift 2
  need_duckdb
  cargo run --quiet -p lagline-tests --example "$example" -- "$@" |
    "$cache/duckdb/bin/python" "tests/oracle/$script"
}

x_oracle() { compare_with_duckdb oracle_cases compare.py "$@"; }

x_oracle-tpch() { compare_with_duckdb tpch_cases tpch.py "$@"; }

x_oracle-dbt() {
  need_dbt
  cargo build --quiet -p lagline
  tests/oracle/dbt-parse.sh "$target/debug/lagline" "$cache/dbt/bin/dbt"
}

x_with() { exec "$@"; }

command=${1:-help}
case $command in help | -h | --help) usage && exit ;; esac
if ! declare -F "x_$command" >/dev/null; then
  usage >&2
  exit 2
fi
shift
need_node
need_rust
need_wasm_bindgen
"x_$command" "$@"
