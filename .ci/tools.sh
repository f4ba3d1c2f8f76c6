# Finds or installs the tools that ./x needs. Sourced by it, from the root of the repository.
#
# Tools go into the user's cache folder, so that a fresh clone reuses them.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/lagline
wasm_target=wasm32-unknown-unknown

say() { printf '\033[1m==> %s\033[0m\n' "$*" >&2; }
die() { printf 'x: %s\n' "$*" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }
prefer() { PATH=$1:$PATH; }

# The version of a package in environment.yml.
pinned() { sed -n "s/^ *- $1=//p" environment.yml; }

find_conda() { command -v micromamba || command -v mamba || command -v conda; }

rust_is_recent() {
  local wanted found
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  found=$(rustc --version 2>/dev/null | cut -d ' ' -f 2)
  [[ -n $found && $(printf '%s\n' "$wanted" "$found" | sort -V | head -n 1) == "$wanted" ]]
}

rust_has_wasm() { rust_is_recent && [[ -d $(rustc --print sysroot)/lib/rustlib/$wasm_target ]]; }

install_with_conda() {
  local packages
  read -ra packages <<<"$(sed -n 's/^ *- \(.*=.*\)/\1/p' environment.yml | tr '\n' ' ')"
  say "Installing the Rust toolchain into $cache/env"
  rm -rf "$cache/env"
  "$(find_conda)" create --yes --quiet --prefix "$cache/env" --channel conda-forge "${packages[@]}"
  cp environment.yml "$cache/env/"
}

install_with_rustup() {
  if ! rust_has_wasm; then
    has rustup || die "install micromamba (https://mamba.readthedocs.io) or rustup (https://rustup.rs), then run this again"
    rust_is_recent || die "this Rust is too old: run 'rustup update', then run this again"
    say "Adding Rust's WebAssembly target"
    rustup target add "$wasm_target"
  fi
  has trunk || cargo install --locked --root "$cache/tools" "trunk@$(pinned trunk)"
  has wasm-pack || cargo install --locked --root "$cache/tools" "wasm-pack@$(pinned wasm-pack)"
  has wasm-opt || npm install --global --prefix "$cache/tools" "binaryen@$(pinned binaryen)"
}

# The command must match the library in Cargo.lock exactly.
bindgen_version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
prefer "$cache/wasm-bindgen-$bindgen_version/bin"

need_wasm_bindgen() {
  if [[ $(wasm-bindgen --version 2>/dev/null) != "wasm-bindgen $bindgen_version" ]]; then
    say "Building wasm-bindgen $bindgen_version, once"
    # Its one default feature is TLS, which only a remote WebDriver needs.
    cargo install wasm-bindgen-cli --version "$bindgen_version" --root "$cache/wasm-bindgen-$bindgen_version" \
      --no-default-features --bin wasm-bindgen --bin wasm-bindgen-test-runner \
      --debug --config profile.dev.debug=false --config profile.dev.debug-assertions=false
  fi
}

need_rust() {
  # Cargo looks for clippy and rustfmt in its home before PATH, unless its home is on PATH.
  PATH=$cache/tools/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  if cmp -s environment.yml "$cache/env/environment.yml"; then
    prefer "$cache/env/bin"
  elif rust_has_wasm && has trunk && has wasm-pack && has wasm-opt; then
    return
  elif find_conda >/dev/null; then
    install_with_conda
    prefer "$cache/env/bin"
  else
    install_with_rustup
  fi
}

need_mdbook() {
  local version=0.5.2
  local folder=$cache/mdbook-$version
  prefer "$folder/bin"
  [[ $(mdbook --version 2>/dev/null) != "mdbook v$version" ]] || return 0
  say "Installing mdBook into $folder"
  if find_conda >/dev/null; then
    "$(find_conda)" create --yes --quiet --prefix "$folder" --channel conda-forge "mdbook=$version"
  else
    cargo install --locked --root "$folder" --no-default-features --features search "mdbook@$version"
  fi
  hash -r
}

node_is_recent() { has npm && node -e 'process.exit(process.getBuiltinModule ? 0 : 1)' 2>/dev/null; }

need_node() {
  prefer "$cache/node/bin"
  if ! node_is_recent; then
    find_conda >/dev/null || die "install Node.js 20.16 or later (https://nodejs.org), then run this again"
    say "Installing Node.js into $cache/node"
    "$(find_conda)" create --yes --quiet --prefix "$cache/node" --channel conda-forge nodejs=22
    hash -r
  fi
  if [[ ! -f node_modules/.package-lock.json || package-lock.json -nt node_modules/.package-lock.json ]]; then
    say "Installing npm packages"
    npm ci --no-audit
  fi
  prefer "$PWD/node_modules/.bin"
}

python_is_recent() { python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

need_python() {
  prefer "$cache/python/bin"
  if ! python_is_recent; then
    find_conda >/dev/null || die "install Python 3.11 or later, with its venv module, then run this again"
    say "Installing Python into $cache/python"
    "$(find_conda)" create --yes --quiet --prefix "$cache/python" --channel conda-forge python=3.12
    hash -r
  fi
}

need_duckdb() {
  local version=2.0.1 python=$cache/duckdb/bin/python
  if [[ $("$python" -c 'import duckdb; print(duckdb.__version__)' 2>/dev/null) != "$version" ]]; then
    need_python
    say "Installing DuckDB into $cache/duckdb"
    python3 -m venv --clear "$cache/duckdb"
    "$python" -m pip install --quiet "duckdb==$version"
  fi
}

need_dbt() {
  if [[ ! -x $cache/dbt/bin/dbt ]]; then
    need_python
    say "Installing dbt into $cache/dbt"
    python3 -m venv --clear "$cache/dbt"
    "$cache/dbt/bin/python" -m pip install --quiet dbt-core==1.11.16 dbt-snowflake==1.12.4
  fi
}

need_mkdocs() {
  local packages=(mkdocs==1.6.1 mkdocs-material==9.8.3 pymdown-extensions==14.1 Markdown==3.11.5 Pygments==2.21.1)
  if [[ $(cat "$cache/mkdocs/installed" 2>/dev/null) != "${packages[*]}" ]]; then
    need_python
    say "Installing MkDocs into $cache/mkdocs"
    python3 -m venv --clear "$cache/mkdocs"
    "$cache/mkdocs/bin/python" -m pip install --quiet "${packages[@]}"
    echo "${packages[*]}" >"$cache/mkdocs/installed"
  fi
  prefer "$cache/mkdocs/bin"
}

need_docusaurus() {
  local packages=(@docusaurus/{core,preset-classic}@3.10.2 {react,react-dom}@19.3.1)
  if [[ $(cat "$cache/docusaurus/installed" 2>/dev/null) != "${packages[*]}" ]]; then
    say "Installing Docusaurus into $cache/docusaurus"
    npm install --no-audit --no-fund --ignore-scripts --prefix "$cache/docusaurus" "${packages[@]}"
    echo "${packages[*]}" >"$cache/docusaurus/installed"
  fi
}

find_chrome() {
  CHROMEDRIVER=${CHROMEDRIVER:-$(command -v chromedriver || true)}
  local name
  for name in chromium chromium-browser google-chrome google-chrome-stable \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    CHROME=${CHROME:-$(command -v "$name" || true)}
  done
  export CHROME CHROMEDRIVER
  [[ -n $CHROME && -n $CHROMEDRIVER ]]
}

find_firefox() {
  local name
  for name in "${FIREFOX:-}" firefox firefox-esr /Applications/Firefox.app/Contents/MacOS/firefox; do
    FIREFOX=$(command -v "$name") && export FIREFOX && return
  done
  return 1
}

need_firefox() {
  if ! find_firefox && [[ $EUID == 0 ]] && has apt-get; then
    say "Installing Firefox"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes firefox-esr
  fi
  find_firefox || die "these tests need Firefox.
  Debian: sudo apt-get install firefox-esr
  macOS:  brew install --cask firefox
If it is not on PATH, set FIREFOX to its path."
}

need_chrome() {
  if ! find_chrome && [[ $EUID == 0 ]] && has apt-get; then
    say "Installing Chromium and its driver"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes chromium chromium-driver
  fi
  find_chrome || die "the browser tests need Chrome and a chromedriver of the same version.
  Debian: sudo apt-get install chromium chromium-driver
  macOS:  brew install --cask google-chrome chromedriver
If they are not on PATH, set CHROME and CHROMEDRIVER to their paths."
}
