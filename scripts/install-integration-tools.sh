#!/bin/sh
# Installs what the integration suite needs and the machine lacks. Programs from conda-forge go into .tools/.
set -eu
cd "$(dirname "$0")/.."
. scripts/installers.sh

has bwrap || install_system_package bubblewrap
has curl || install_system_package curl
has ps || install_system_package procps
has openssl || install_system_package openssl
has socat || install_system_package socat
has rg || install_system_package ripgrep
has runc || install_system_package runc
has podman || install_system_package podman

has gitea || install_from_conda gitea
has docker-compose || install_from_conda docker-compose
has initdb || install_from_conda postgresql

has go || install_from_conda go
has cargo || install_from_conda rust
has python3 || install_from_conda python
[ -z "${FULL:-}" ] || has gradle || install_from_conda gradle
has mvn || install_from_conda maven
has opencode || npm install --global --prefix .tools --no-audit --no-fund --allow-scripts=opencode-ai opencode-ai@1.19.5
has srt || npm install --global --prefix .tools --no-audit --no-fund @anthropic-ai/sandbox-runtime@0.0.78
has claude || npm install --global --prefix .tools --no-audit --no-fund --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code@2.1.358
has codex || npm install --global --prefix .tools --no-audit --no-fund @openai/codex@0.177.3
