#!/usr/bin/env bash
# Builds, tests and serves Lagline, and installs whatever that needs. See docs/development.md.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
source .ci/tools.sh
source .ci/steps.sh

usage() {
  cat <<'END'
Usage: ./x COMMAND

  serve [PROFILE]        build the site and serve it on localhost (port: $PORT, or 8080)
  build                  the site in dist/, the package in dist/pkg/, and target/release/lagline
  test                   every check below but test-firefox, test-docusaurus and oracle-dbt
  bench [ARGS]           the site as it ships, beside other engines (docs/performance.md)
  fuzz [TARGET [SECS]]   cargo-fuzz on the readers of untrusted input (docs/fuzzing.md)

  engine [PROFILE]       build only the engine's part of dist/pkg/
  manual                 build only dist/manual/, from docs/
  site [PROFILE]         build dist/, with dist/pkg/ and dist/manual/
  with COMMAND           run a command with the project's tools on PATH

  lint                   rustfmt, clippy, ESLint and tsc
  test-rust [ARGS]       cargo test
  test-wasm [ARGS]       the scenarios in headless Chrome
  test-node [ARGS]       the package in dist/pkg/, in Node
  test-package [ARGS]    the tarball of dist/pkg/, installed elsewhere, in Node, Vite and tsc
  test-mkdocs [ARGS]     widgets in a strict build of MkDocs Material
  test-docusaurus [ARGS] widgets in a build of Docusaurus
  test-install           cargo install --git, from a copy of this checkout
  test-browser [ARGS]    the site in dist/, with Playwright
  test-firefox [ARGS]    the tests of keeping and sharing work, in Firefox
  oracle [CASES [SEED]]  compare random pipelines with DuckDB
  oracle-tpch            compare the TPC-H queries with DuckDB
  oracle-dbt             have dbt parse the export of every example

PROFILE is one of:
  --release   smallest and fastest, for publishing (the default for engine and site)
  --quick     optimized, and built much sooner (the default for serve)
  --dev       unoptimized: large and slow, but the soonest rebuilt after a change
END
}

target=${CARGO_TARGET_DIR:-target}
glue=$target/glue
# Cargo locks its folder, so what is built beside the engine is built here.
aside=$target/aside

# Cargo builds a dependency again for each set of features, and chooses the features by the packages
# and the kinds of target that a command names. So commands name the same packages, and `--examples`
# where they build no tests, which gets them the features that the tests have.
modules=(-p lagline-wasm -p lagline-dbt-wasm)

build_native_programs() { cargo build --quiet --workspace --bins --examples; }

# Sets `profile`, and the `folder` that Cargo builds it in, from a command's arguments.
read_profile() {
  case "$*" in
    --release) profile=wasm folder=wasm ;;
    --quick) profile=quick folder=quick ;;
    --dev) profile=dev folder=debug ;;
    *) die "expected --release, --quick, --dev or nothing, not '$*'" ;;
  esac
}

gzipped() { echo "$(($(gzip -9 <"$1" | wc -c) / 1000)) KB gzipped"; }

generate_types() {
  mkdir -p target/types
  # Another step may be reading the file.
  cargo run --quiet --target-dir "$aside" -p lagline-views --features typescript --example typescript \
    >target/types/views.$$
  mv target/types/views.$$ target/types/views.d.ts
}

compile_modules() {
  say "Building the engine and the dbt compiler"
  cargo build "${modules[@]}" --lib --examples --target "$wasm_target" --profile "$profile"
}

# Turns the compiled crate $1 into $2.js and $2_bg.wasm, in the glue folder.
bind_module() {
  local crate=$1 name=$2
  wasm-bindgen --target no-modules --no-typescript --out-name "$name" --out-dir "$glue" \
    "$target/$wasm_target/$folder/${crate//-/_}.wasm"
  [[ $profile == wasm ]] || return 0
  # Inlining every function that has one caller makes frames so large that SQL within the limits
  # overflows V8's own stack. Ordered by name, like functions lie close enough for gzip to notice.
  wasm-opt -Os --one-caller-inline-max-function-size 20 --reorder-functions-by-name \
    --strip-debug --strip-producers --enable-bulk-memory --enable-nontrapping-float-to-int \
    "$glue/${name}_bg.wasm" -o "$glue/${name}_bg.wasm"
}

# Empties dist/ first.
build_page() {
  local flags=(--cargo-profile "$profile")
  # Trunk runs wasm-opt only for a release.
  [[ $profile != wasm ]] || flags+=(--release)
  say "Building the page"
  CARGO_TARGET_DIR=$aside trunk build "${flags[@]}"
}

build_manual() {
  need_mdbook
  say "Building the manual"
  node web/manual/build.js dist
}

# Whatever changes a file of the site must give it a new version.
stamp_site() { [[ ! -f dist/index.html ]] || node web/offline/stamp.js dist; }

# An engine that is left whole works the same, and keeps the names of its functions.
split_engine() {
  rm -f dist/pkg/engine_rest.wasm
  [[ $profile != dev ]] || return 0
  # npm's binaryen lacks it, and other versions link the parts in other ways.
  if [[ $(wasm-split --version 2>/dev/null) != "wasm-split version $(pinned binaryen)"* ]]; then
    say "Without wasm-split $(pinned binaryen), the engine is one file of $(gzipped dist/pkg/engine_bg.wasm)"
    return
  fi
  node crates/wasm/split/split.js dist/pkg
  say "The engine's first part is $(gzipped dist/pkg/engine_bg.wasm)"
  say "The rest of the engine is $(gzipped dist/pkg/engine_rest.wasm)"
}

write_package() {
  local name
  together "bind_module lagline-wasm engine" "bind_module lagline-dbt-wasm jinja"
  mkdir -p dist/pkg
  for name in engine jinja; do
    cp "$glue/${name}_bg.wasm" dist/pkg/
    # The glue holds one instance in its variables. Inside a function, every call makes another.
    {
      echo 'export default function bindings() {'
      # An instance is freed whole, and one that has trapped must not be called to drop anything.
      echo 'const FinalizationRegistry = undefined;'
      cat "$glue/$name.js"
      echo 'return wasm_bindgen; }'
    } >"dist/pkg/$name.js"
  done
  cp crates/wasm/js/{*.js,package.json} LICENSE dist/pkg/
  cp docs/javascript.md dist/pkg/README.md
  cp crates/wasm/js/widget.d.ts target/types/views.d.ts dist/pkg/
  tsc -p crates/wasm/js --noEmit false --emitDeclarationOnly --outDir "$glue"
  cp "$glue"/{lagline,load}.d.ts dist/pkg/
  split_engine
  [[ ! -f dist/index.html ]] || node web/site/record.js dist
  say "The dbt compiler is $(gzipped dist/pkg/jinja_bg.wasm)"
  stamp_site
}

x_engine() {
  read_profile "${@:---release}"
  together compile_modules "need_wasm_bindgen; generate_types"
  write_package
}

x_manual() {
  build_manual
  stamp_site
}

x_site() {
  read_profile "${@:---release}"
  together compile_modules "need_wasm_bindgen; build_page; build_manual; generate_types"
  write_package
  say "The components are $(gzipped dist/pkg/lagline-web_bg.wasm)"
}

x_serve() {
  x_site "${@:---quick}"
  say "Serving the playground"
  exec node web/serve.js dist
}

x_build() {
  x_site
  say "Building the command"
  cargo build --release -p lagline
}

x_lint() {
  say "Linting"
  cargo fmt --all --check
  cargo clippy --workspace --all-targets --features lagline-views/typescript,lagline-fuzz/targets -- -D warnings
  cargo clippy "${modules[@]}" -p lagline-web --all-targets --target "$wasm_target" -- -D warnings
  eslint --max-warnings 0
  generate_types
  tsc -p crates/wasm/js
  tsc -p crates/wasm/split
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
  need_wasm_bindgen
  say "Testing in headless Chrome"
  WASM_BINDGEN_TEST_TIMEOUT=900 wasm-pack test --headless --chrome --chromedriver "$CHROMEDRIVER" \
    --mode no-install crates/wasm "${modules[@]}" --profile quick "$@"
}

x_test-node() {
  [[ -d dist/pkg ]] || x_engine --quick
  # One test compares the package with the command.
  build_native_programs
  say "Testing the package in Node"
  node --test "$@" crates/wasm/tests/node/*.test.js
}

x_test-package() {
  need_chrome
  [[ -f dist/pkg/widget.js ]] || x_site --quick
  say "Testing the package as npm installs it"
  playwright test -c tests/package "$@"
}

# Follows the recipe in docs/embedding.md for the tool $1.
test_recipe() {
  "need_$1"
  need_chrome
  [[ -f dist/index.html ]] || x_site --quick
  say "Testing widgets in $1"
  playwright test -c tests/recipes "$1.spec.js" "${@:2}"
}

x_test-mkdocs() { test_recipe mkdocs "$@"; }

x_test-docusaurus() { DOCUSAURUS_MODULES=$cache/docusaurus/node_modules test_recipe docusaurus "$@"; }

# Cargo takes sources from git never to change, so the next run would get this one's crates.
forget_install() {
  find "$target/debug/.fingerprint" -maxdepth 1 -name 'lagline*' -newer "$scratch/lagline.git/HEAD" \
    -exec rm -r {} + || true
  rm -rf "$scratch"
}

x_test-install() {
  say "Testing cargo install"
  scratch=$(mktemp -d)
  trap forget_install EXIT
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
  [[ -f dist/index.html ]] || x_site --quick
  say "Testing the site in Chrome"
  playwright test -c tests/browser "$@"
}

x_test-firefox() {
  need_firefox
  [[ -f dist/index.html ]] || x_site --quick
  say "Testing the site in Firefox"
  playwright test -c tests/browser/firefox.config.js "$@"
}

test_natively() {
  step lint
  step test-rust
  step oracle 200
  step oracle-tpch
  step test-install
}

test_in_chrome() {
  step site --quick
  step test-wasm
  step test-browser
}

x_test() {
  together need_chrome need_duckdb
  begin_steps
  together test_natively test_in_chrome
  # The first needs both the command and the package.
  together "step test-node" "step test-package; step test-mkdocs"
  end_steps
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
  build_native_programs
  "$target/debug/examples/$example" "$@" | "$cache/duckdb/bin/python" "tests/oracle/$script"
}

x_oracle() { compare_with_duckdb oracle_cases compare.py "$@"; }

x_oracle-tpch() { compare_with_duckdb tpch_cases tpch.py "$@"; }

x_oracle-dbt() {
  need_dbt
  build_native_programs
  tests/oracle/dbt-parse.sh "$target/debug/lagline" "$cache/dbt/bin/dbt"
}

x_with() {
  need_wasm_bindgen
  exec "$@"
}

command=${1:-help}
case $command in help | -h | --help) usage && exit ;; esac
if ! declare -F "x_$command" >/dev/null; then
  usage >&2
  exit 2
fi
shift
need_node
need_rust
"x_$command" "$@"
