#!/usr/bin/env bash
# Fetches what languages.py needs into build/languages: each language's own tools, and two releases of real code in it.
set -euo pipefail
oracles="$(cd "$(dirname "$0")/oracles" && pwd)"
mkdir -p "$oracles/../../../build/languages" && cd "$oracles/../../../build/languages"

conda() { [[ -d "$1" ]] || micromamba create -y -p "$PWD/$1" -c conda-forge "${@:2}" > /dev/null; }
from_npm() { mkdir -p "$1" && tar -xzf "$(npm pack --silent "$2")" -C "$1" --strip-components 1; }
from_crates() {
  mkdir -p "$1" && cargo info --quiet --registry crates-io "$2" > /dev/null
  tar -xzf "${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"${2/@/-}".crate -C "$1" --strip-components 1
}
from_pypi() {
  mkdir -p "$1" && python3 -m pip download --quiet --no-deps --no-binary "${2%%=*}" "$2"
  tar -xzf "${2/==/-}.tar.gz" -C "$1" --strip-components 1
}

conda tools go-nocgo=1.26.3 openjdk=25.0.2 ruby=3.4.8 dotnet-sdk=10.0.401
conda php php=8.5.9
conda earlier --no-deps go=1.24.13 openjdk=21.0.10 ruby=3.2.2
mkdir -p old new
ln -sfn ../earlier/go/src old/Go && ln -sfn ../tools/go/src new/Go
ln -sfn ../earlier/lib/ruby/3.2.0 old/Ruby && ln -sfn ../tools/lib/ruby/3.4.0 new/Ruby
python3 -m zipfile -e earlier/lib/jvm/lib/src.zip old/Java && python3 -m zipfile -e tools/lib/jvm/lib/src.zip new/Java
for releases in tokio:1.32.0:1.47.1 syn:2.0.38:2.0.106 regex-automata:0.4.1:0.4.10 clap_builder:4.4.6:4.5.47 rustls:0.23.0:0.23.31 \
  chrono:0.4.31:0.4.41 rayon:1.8.0:1.11.0 image:0.25.0:0.25.8 wgpu-core:24.0.0:26.0.1 naga:24.0.0:26.0.0; do
  IFS=: read -r crate old new <<< "$releases"
  from_crates "old/Rust/$crate" "$crate@$old" && from_crates "new/Rust/$crate" "$crate@$new"
done
from_crates old/C/git libgit2-sys@0.16.2+1.7.2 && from_crates new/C/git libgit2-sys@0.18.2+1.9.1
from_crates old/C/zstd zstd-sys@2.0.9+zstd.1.5.5 && from_crates new/C/zstd zstd-sys@2.0.16+zstd.1.5.7
from_npm old/C++ re2@1.20.9 && from_npm new/C++ re2@1.22.1
from_npm old/PHP @wordpress/block-library@8.10.0 && from_npm new/PHP @wordpress/block-library@9.10.0
from_pypi 'old/C#' pythonnet==3.0.1 && from_pypi 'new/C#' pythonnet==3.0.5

tools/go/bin/go build -o parse-go "$oracles/parse.go"
cargo build --quiet --release --locked --target-dir . --manifest-path "$oracles/syn/Cargo.toml"
roslyn=(tools/lib/dotnet/sdk/*/Roslyn/bincore) runtime=(tools/lib/dotnet/shared/Microsoft.NETCore.App/*)
cp "$roslyn"/Microsoft.CodeAnalysis{,.CSharp}.dll . && cp "$roslyn/csc.runtimeconfig.json" parse-cs.runtimeconfig.json
references=(Microsoft.CodeAnalysis*.dll "$runtime"/System.{Private.CoreLib,Runtime,Console,Linq,Collections.Immutable,Text.Encoding}.dll)
DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 tools/lib/dotnet/dotnet "$roslyn/csc.dll" -nologo -out:parse-cs.dll "${references[@]/#/-r:}" "$oracles/Parse.cs"
